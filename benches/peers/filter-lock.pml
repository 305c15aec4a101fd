/* datasets/filter-lock.mhots for SPIN, one d_step per transition, so that both count the same states. */
#ifndef N
#define N 3
#endif
#define IDLE 0
#define RAISE 1
#define YIELD 2
#define SCAN 3
#define CRITICAL 4

byte victim[N], step[N], level[N], k[N], inside;

active [N] proctype P() {
  do
  :: d_step { step[_pid] == IDLE -> step[_pid] = RAISE }
  :: d_step { step[_pid] == RAISE && level[_pid] < N - 1 -> level[_pid]++; step[_pid] = YIELD }
  :: d_step { step[_pid] == YIELD -> victim[level[_pid]] = _pid; k[_pid] = 0; step[_pid] = SCAN }
  :: d_step { step[_pid] == SCAN && k[_pid] < N &&
              (k[_pid] == _pid || level[k[_pid]] < level[_pid] || victim[level[_pid]] != _pid) -> k[_pid]++ }
  :: d_step { step[_pid] == SCAN && k[_pid] == N -> k[_pid] = 0; step[_pid] = RAISE }
  :: d_step { step[_pid] == RAISE && level[_pid] == N - 1 -> step[_pid] = CRITICAL; inside++; assert(inside == 1) }
  :: d_step { step[_pid] == CRITICAL -> level[_pid] = 0; step[_pid] = IDLE; inside-- }
  od
}

/* A process has at most one enabled transition, so SPIN's fairness to processes is fairness to transitions. */
#ifdef SERVED
ltl served { [] (step[0] == RAISE -> <> (step[0] == CRITICAL)) }
#endif
