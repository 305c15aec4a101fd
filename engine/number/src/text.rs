//! Numbers as text: `12`, `-19/2`, `0.125` and `1e-3`, all exact.

use std::fmt;
use std::str::FromStr;

use rug::{Integer, Rational};

use crate::Num;
use crate::num::Repr;

/// A few characters of exponent must not be able to ask for gigabytes of digits.
const MAX_EXPONENT: u32 = 10_000;

/// Why a text is not a number.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseNumError {
    /// It has none of the accepted forms.
    #[error("`{0}` is not a number such as 3, 0.25 or 7/2")]
    Malformed(String),
    /// It is a fraction over zero.
    #[error("`{0}` divides by zero")]
    ZeroDenominator(String),
    /// Its exponent is past the limit.
    #[error("the exponent of `{0}` is beyond the limit of {MAX_EXPONENT}")]
    Exponent(String),
}

impl FromStr for Num {
    type Err = ParseNumError;

    fn from_str(text: &str) -> Result<Num, ParseNumError> {
        if let Ok(small) = text.parse::<i64>() {
            return Ok(Num::int(small));
        }
        match text.split_once('/') {
            Some((top, bottom)) => decimal(top.trim(), text)?
                .checked_div(&decimal(bottom.trim(), text)?)
                .ok_or_else(|| ParseNumError::ZeroDenominator(text.into())),
            None => decimal(text.trim(), text),
        }
    }
}

fn decimal(part: &str, whole_text: &str) -> Result<Num, ParseNumError> {
    let malformed = || ParseNumError::Malformed(whole_text.into());
    let unsigned = part.strip_prefix(['-', '+']).unwrap_or(part);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(malformed());
    }
    let digits: Integer = digits.parse().map_err(|_| malformed())?;
    let exponent: i64 = exponent.parse().map_err(|_| malformed())?;
    if exponent.unsigned_abs() > u64::from(MAX_EXPONENT) {
        return Err(ParseNumError::Exponent(whole_text.into()));
    }
    let shift = exponent - fraction.len() as i64;
    let power =
        Integer::from(Integer::u_pow_u(10, shift.unsigned_abs().try_into().map_err(|_| malformed())?));
    let size = if shift < 0 { Rational::from((digits, power)) } else { Rational::from(digits * power) };
    Ok(if part.starts_with('-') { -size } else { size }.into())
}

impl fmt::Display for Num {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Repr::Small(top, bottom) if bottom.get() == 1 => top.fmt(f),
            Repr::Small(top, bottom) => f.pad(&format!("{top}/{bottom}")),
            Repr::Big(big) => big.fmt(f),
        }
    }
}

impl fmt::Debug for Num {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
