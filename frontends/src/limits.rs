//! How large an input may be. Past a limit it is refused with a message that states the limit.

/// The bytes in one file.
pub const FILE_BYTES: usize = 16 << 20;
/// The bytes in one name or number.
pub const TOKEN_BYTES: usize = 1_000;
/// Brackets, blocks and operators inside one another, in the text.
pub const NESTING: usize = 1_000;
/// The depth of an expression once functions and definitions are expanded.
pub const DEPTH: usize = 20_000;
/// The parts of a type once the names in it are expanded.
pub const TYPE_PARTS: usize = 2_000;
/// The monomials of one product once it is multiplied out.
pub const MONOMIALS: usize = 100_000;
/// The degree of a polynomial.
pub const DEGREE: usize = 64;
/// The bits in a coefficient of a product.
pub const NUMBER_BITS: u64 = 100_000;
/// The steps that expanding any model may take.
pub const BASE_WORK: usize = 2_000_000;
/// The further steps that it may take for each byte of its text.
pub const WORK_PER_BYTE: usize = 20;
/// Elements inside one another, in XML.
pub const XML_NESTING: usize = 32;
/// The sorts in one module with its imports.
pub const SORTS: usize = 500;
/// Files that are read from one another.
pub const INCLUDES: usize = 32;
/// The automata in one network.
pub const AUTOMATA: usize = 10_000;
/// The items of a TChecker array, and the rounds of a loop there.
pub const ARRAY_ITEMS: usize = 10_000;
/// The statements in a script over regions.
pub const STATEMENTS: usize = 5_000;
/// The steps of one reduction of a CafeOBJ term.
pub const REWRITES: usize = 2_000_000;
/// The symbols in its result.
pub const RESULT_SYMBOLS: usize = 20_000;
/// The classes of an RSL specification, with those of each instance of a scheme.
pub const CLASSES: usize = 10_000;
/// The values of an RSL type that must be listed, and the instances of guarded commands.
pub const INSTANCES: usize = 100_000;
/// The values that the argument of an RSL function is split into.
pub const CASES: usize = 4_096;
/// Calls of one RSL function inside one another.
pub const RECURSION: usize = 2_000;
/// The same, while the argument depends on the state; and the rounds of a TChecker loop whose test does.
pub const SYMBOLIC_RECURSION: usize = 200;
/// The steps of evaluating an RSL specification.
pub const EVALUATION: usize = 20_000_000;
/// The errors reported in one run.
pub const ERRORS: usize = 30;
