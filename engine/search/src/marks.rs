//! Marks on edges, and which of them a cycle must collect.

/// A set of small numbers, as bits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Marks(Vec<u64>);

impl Marks {
    /// Its words, the last of which is not zero.
    pub fn words(&self) -> &[u64] {
        &self.0
    }

    /// Whether these words have the bit of a mark.
    #[inline]
    pub fn is_in(mark: usize, words: &[u64]) -> bool {
        words.get(mark / 64).is_some_and(|word| word >> (mark % 64) & 1 == 1)
    }

    /// Adds the marks in these words.
    #[inline]
    pub fn add(&mut self, words: &[u64]) {
        for (position, word) in words.iter().enumerate().filter(|(_, word)| **word != 0) {
            if position >= self.0.len() {
                self.0.resize(position + 1, 0);
            }
            self.0[position] |= word;
        }
    }

    /// Whether one of its marks is in these words.
    #[inline]
    pub fn meets(&self, words: &[u64]) -> bool {
        self.0.iter().zip(words).any(|(own, other)| own & other != 0)
    }

    /// Whether it has no mark.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<usize> for Marks {
    fn from_iter<I: IntoIterator<Item = usize>>(marks: I) -> Marks {
        let mut words = Vec::new();
        for mark in marks {
            words.resize(words.len().max(mark / 64 + 1), 0);
            words[mark / 64] |= 1 << (mark % 64);
        }
        Marks(words)
    }
}

/// What makes a cycle accepting.
#[derive(Clone, Debug, Default)]
pub struct Acceptance {
    /// It has each of these marks.
    pub required: Vec<usize>,
    /// If it has the first mark of a pair, the request, it has the second too.
    pub pairs: Vec<(usize, usize)>,
}

impl Acceptance {
    /// The marks that a cycle with these still needs.
    pub fn missing(&self, seen: &Marks) -> Marks {
        let has = |mark: usize| Marks::is_in(mark, seen.words());
        let owed = self.pairs.iter().filter(|(request, _)| has(*request)).map(|(_, answer)| *answer);
        self.required.iter().copied().chain(owed).filter(|mark| !has(*mark)).collect()
    }

    /// The requests that no accepting cycle among these marks can make; `None` if there is no such cycle.
    pub(crate) fn unanswered(&self, seen: &Marks) -> Option<Marks> {
        let has = |mark: usize| Marks::is_in(mark, seen.words());
        let open = self.pairs.iter().filter(|(request, answer)| has(*request) && !has(*answer));
        self.required.iter().all(|mark| has(*mark)).then(|| open.map(|(request, _)| *request).collect())
    }
}
