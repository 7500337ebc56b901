//! Terraform's numbers: binary fractions of 512 bits, in which `100 * 1.1` is `110`.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;

const PRECISION: u64 = 512;
/// A number that needs more decimal places than this is the remainder of a division, and is taken for unknown.
const MAX_PLACES: u32 = 24;
/// A number with more binary digits than this, on either side of the point, is not worked with.
const MAX_BITS: u64 = 2 * PRECISION;

/// A fraction in its lowest terms, whose denominator is a power of two.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    numerator: BigInt,
    denominator: BigInt,
}

impl From<i64> for Number {
    fn from(whole: i64) -> Self {
        Self { numerator: whole.into(), denominator: 1.into() }
    }
}

impl From<usize> for Number {
    fn from(whole: usize) -> Self {
        Self { numerator: whole.into(), denominator: 1.into() }
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        (&self.numerator * &other.denominator).cmp(&(&other.numerator * &self.denominator))
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The whole number nearest to a fraction with a positive denominator. A tie goes to the even one.
fn round(numerator: &BigInt, denominator: &BigInt) -> BigInt {
    let (quotient, remainder) = numerator.div_mod_floor(denominator);
    match (remainder * 2_u8).cmp(denominator) {
        Ordering::Less => quotient,
        Ordering::Equal if quotient.is_even() => quotient,
        _ => quotient + 1,
    }
}

impl Number {
    /// The nearest number to a fraction. `None` for a division by zero, and for what is out of range.
    fn nearest(numerator: BigInt, denominator: BigInt) -> Option<Self> {
        match denominator.cmp(&BigInt::ZERO) {
            Ordering::Equal => return None,
            Ordering::Less => return Self::nearest(-numerator, -denominator),
            Ordering::Greater => {}
        }
        if numerator.is_multiple_of(&denominator) {
            let whole = numerator / denominator;
            return (whole.bits() <= PRECISION).then(|| Self { numerator: whole, denominator: 1.into() });
        }
        // The shift that gives the quotient exactly the bits of the precision.
        let mut shift = (PRECISION + denominator.bits()).checked_sub(numerator.bits()).filter(|&it| it <= MAX_BITS)?;
        if ((&numerator << shift) / &denominator).bits() > PRECISION {
            shift = shift.checked_sub(1)?;
        }
        let scaled = round(&(numerator << shift), &denominator);
        let spare = scaled.trailing_zeros()?.min(shift);
        Some(Self { numerator: scaled >> spare, denominator: BigInt::from(1) << (shift - spare) })
    }

    /// Decimal text such as `-1.5e3`.
    pub fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        if text.len() > 100 || text.contains('_') || fraction.starts_with(['+', '-']) {
            return None;
        }
        let digits: BigInt = format!("{whole}{fraction}").parse().ok()?;
        let exponent = i32::from(exponent.parse::<i8>().ok()?) - i32::try_from(fraction.len()).ok()?;
        let power = BigInt::from(10).pow(exponent.unsigned_abs());
        if exponent < 0 { Self::nearest(digits, power) } else { Self::nearest(digits * power, 1.into()) }
    }

    /// The shortest decimal text that reads as this number.
    pub fn text(&self) -> Option<String> {
        if self.is_whole() {
            return Some(self.numerator.to_string());
        }
        (1..=MAX_PLACES).find_map(|places| {
            let power = BigInt::from(10).pow(places);
            let digits = round(&(&self.numerator * &power), &self.denominator);
            if Self::nearest(digits.clone(), power)? != *self {
                return None;
            }
            let places = places as usize;
            let padded = format!("{:0>1$}", digits.magnitude().to_string(), places + 1);
            let (whole, fraction) = padded.split_at(padded.len() - places);
            Some(format!("{}{whole}.{fraction}", if digits < BigInt::ZERO { "-" } else { "" }))
        })
    }

    pub fn is_whole(&self) -> bool {
        self.denominator.bits() == 1
    }

    pub fn as_int(&self) -> Option<i64> {
        self.is_whole().then(|| i64::try_from(&self.numerator).ok())?
    }

    pub fn negated(&self) -> Self {
        Self { numerator: -&self.numerator, denominator: self.denominator.clone() }
    }

    pub fn floor(&self) -> Self {
        Self { numerator: self.numerator.div_floor(&self.denominator), denominator: 1.into() }
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        let numerator = &self.numerator * &other.denominator + &other.numerator * &self.denominator;
        Self::nearest(numerator, &self.denominator * &other.denominator)
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        Self::nearest(&self.numerator * &other.numerator, &self.denominator * &other.denominator)
    }

    pub fn over(&self, other: &Self) -> Option<Self> {
        Self::nearest(&self.numerator * &other.denominator, &self.denominator * &other.numerator)
    }

    /// Only of whole numbers.
    pub fn remainder(&self, other: &Self) -> Option<Self> {
        Some(self.as_int()?.checked_rem(other.as_int()?)?.into())
    }
}
