-- A heater that must be switched off within `limit`, and boils over at 10.
var
  heat: analog;
  t: clock;
  limit: parameter;

automaton kettle
synclabs: ;
initially off;
loc off: while True wait {dheat = 0}
  when heat = 0 do {t' = 0} goto on;
loc on: while t <= limit wait {dheat in [2, 3]}
  when True goto done;
  when heat >= 10 goto boiled;
loc done: while True wait {dheat = 0}
loc boiled: while True wait {dheat = 0}
end

var start, bad, reached, other: region;

start := loc[kettle] = off & heat = 0 & t = 0;
bad := loc[kettle] = boiled;
