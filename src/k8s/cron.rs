//! Budget schedules, as Karpenter's cron library (`robfig/cron`) reads them: five fields, in UTC.

use std::ops::Range;

use jiff::{Timestamp, tz::Offset};

use super::duration::Duration;

const DAY: i64 = 24 * 60;

struct Field {
    name: &'static str,
    min: u32,
    max: u32,
    words: &'static [&'static str],
}

const MINUTE: Field = Field { name: "minute", min: 0, max: 59, words: &[] };
const HOUR: Field = Field { name: "hour", min: 0, max: 23, words: &[] };
const DAY_OF_MONTH: Field = Field { name: "day of the month", min: 1, max: 31, words: &[] };
const MONTH: Field = Field {
    name: "month",
    min: 1,
    max: 12,
    words: &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"],
};
const WEEKDAY: Field =
    Field { name: "day of the week", min: 0, max: 6, words: &["sun", "mon", "tue", "wed", "thu", "fri", "sat"] };

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}")]
pub struct CronError {
    pub at: Range<usize>,
    pub problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("a schedule is always in UTC and cannot name a time zone")]
    TimeZone,
    #[error("it is none of @yearly, @annually, @monthly, @weekly, @daily, @midnight and @hourly")]
    Macro,
    #[error("it has {0} fields, not five")]
    FieldCount(usize),
    #[error("`{text}` is no {field}, which goes from {min} to {max}")]
    Value { text: String, field: &'static str, min: u32, max: u32 },
    #[error("the range `{0}` runs backwards, and ranges do not wrap around")]
    Backwards(String),
    #[error("the step `{0}` is not a positive number")]
    Step(String),
}

/// The values that one field allows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Values {
    bits: u64,
    /// Written as `*`. The two day fields must both match only if one of them is.
    star: bool,
}

impl Values {
    fn has(self, value: i8) -> bool {
        self.bits >> value & 1 == 1
    }

    fn last_up_to(self, value: i64) -> Option<i64> {
        (self.bits & ((2 << value) - 1)).checked_ilog2().map(i64::from)
    }
}

impl Field {
    fn parse(&self, text: &str, mut offset: usize) -> Result<Values, CronError> {
        let mut values = Values::default();
        for item in text.split(',') {
            if !item.is_empty() {
                let at = offset..offset + item.len();
                self.add(item, &mut values).map_err(|problem| CronError { at, problem })?;
            }
            offset += item.len() + 1;
        }
        Ok(values)
    }

    fn add(&self, item: &str, values: &mut Values) -> Result<(), Problem> {
        let (range, step) = item.split_once('/').map_or((item, None), |(range, step)| (range, Some(step)));
        let (low, high) = range.split_once('-').map_or((range, None), |(low, high)| (low, Some(high)));
        let star = matches!(low, "*" | "?");
        let (start, end) = match high {
            _ if star => (self.min, self.max),
            Some(high) => (self.value(low)?, self.value(high)?),
            None if step.is_some() => (self.value(low)?, self.max),
            None => (self.value(low)?, self.value(low)?),
        };
        if start > end {
            return Err(Problem::Backwards(range.to_owned()));
        }
        let step = match step {
            Some(text) => text.parse().ok().filter(|&step| step > 0).ok_or_else(|| Problem::Step(text.to_owned()))?,
            None => 1,
        };
        values.bits |= (start..=end).step_by(step).fold(0, |bits, value| bits | 1 << value);
        values.star |= star && step == 1;
        Ok(())
    }

    fn value(&self, text: &str) -> Result<u32, Problem> {
        let named = self.words.iter().zip(self.min..).find(|(word, _)| word.eq_ignore_ascii_case(text));
        let value = named.map(|(_, value)| value).or_else(|| text.parse().ok());
        value.filter(|value| (self.min..=self.max).contains(value)).ok_or_else(|| Problem::Value {
            text: text.to_owned(),
            field: self.name,
            min: self.min,
            max: self.max,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    minutes: Values,
    hours: Values,
    days: Values,
    months: Values,
    weekdays: Values,
}

impl Schedule {
    pub fn parse(text: &str) -> Result<Self, CronError> {
        let whole = |problem| CronError { at: 0..text.len(), problem };
        let text = match text.trim() {
            "@yearly" | "@annually" => "0 0 1 1 *",
            "@monthly" => "0 0 1 * *",
            "@weekly" => "0 0 * * 0",
            "@daily" | "@midnight" => "0 0 * * *",
            "@hourly" => "0 * * * *",
            other if other.starts_with('@') => return Err(whole(Problem::Macro)),
            other if other.contains("TZ=") => return Err(whole(Problem::TimeZone)),
            _ => text,
        };
        let fields: Vec<&str> = text.split_whitespace().collect();
        let [minutes, hours, days, months, weekdays] = fields[..] else {
            return Err(whole(Problem::FieldCount(fields.len())));
        };
        let parse = |field: &Field, part: &str| field.parse(part, part.as_ptr().addr() - text.as_ptr().addr());
        Ok(Self {
            minutes: parse(&MINUTE, minutes)?,
            hours: parse(&HOUR, hours)?,
            days: parse(&DAY_OF_MONTH, days)?,
            months: parse(&MONTH, months)?,
            weekdays: parse(&WEEKDAY, weekdays)?,
        })
    }

    /// True of a date that does not exist, such as 30 February.
    pub fn never_fires(&self) -> bool {
        const LENGTHS: [i64; 12] = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
        let a_date =
            (1..).zip(LENGTHS).any(|(month, days)| self.months.has(month) && self.days.last_up_to(days).is_some());
        let a_weekday = self.months.bits != 0 && self.weekdays.bits != 0;
        self.minutes.bits == 0 || self.hours.bits == 0 || !self.combine_days(a_date, a_weekday)
    }

    fn combine_days(&self, date: bool, weekday: bool) -> bool {
        if self.days.star || self.weekdays.star { date && weekday } else { date || weekday }
    }

    fn repeats_weekly(&self) -> bool {
        self.days.bits.count_ones() == 31 && self.months.bits.count_ones() == 12
    }

    fn fires_on(&self, day: i64) -> bool {
        Timestamp::from_second(day * DAY * 60).is_ok_and(|midnight| {
            let date = Offset::UTC.to_datetime(midnight).date();
            let weekday = date.weekday().to_sunday_zero_offset();
            self.months.has(date.month()) && self.combine_days(self.days.has(date.day()), self.weekdays.has(weekday))
        })
    }

    fn last_time_of_day(&self, limit: i64) -> Option<i64> {
        (0..=limit / 60)
            .rev()
            .filter(|&hour| self.hours.bits >> hour & 1 == 1)
            .find_map(|hour| Some(hour * 60 + self.minutes.last_up_to((limit - hour * 60).min(59))?))
    }
}

/// When a budget is active: for `duration` from each time that `schedule` fires.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    pub schedule: Schedule,
    pub duration: Duration,
}

impl Window {
    /// A schedule that never fires is always active: Karpenter takes the library's "no next time" for a time in the past.
    pub fn is_active(&self, at: Timestamp) -> bool {
        self.schedule.never_fires() || self.open_until(at.as_second().div_euclid(60)).is_some()
    }

    /// The stretches in which it is active, from the one that holds `from`, for a year. Windows that touch are one.
    pub fn openings(&self, from: Timestamp) -> impl Iterator<Item = Range<Timestamp>> {
        let (now, length) = (from.as_second().div_euclid(60), self.duration.whole_minutes());
        let horizon = now + 366 * DAY;
        let days =
            ((now - length.min(366 * DAY)).div_euclid(DAY)..=horizon / DAY).filter(|&day| self.schedule.fires_on(day));
        let fires_at = |minute: &i64| {
            self.schedule.hours.has((minute % DAY / 60) as i8) && self.schedule.minutes.has((minute % 60) as i8)
        };
        let mut starts = days.flat_map(|day| day * DAY..(day + 1) * DAY).filter(fires_at).peekable();
        let stretches = std::iter::from_fn(move || {
            let start = starts.next()?;
            let mut end = start + length;
            while let Some(next) = starts.next_if(|&next| next <= end) {
                end = next + length;
            }
            // One that runs into the horizon has no known end.
            (end < horizon).then_some(start..end)
        });
        let time = |minute: i64| Timestamp::from_second(minute * 60).ok();
        stretches.filter(move |it| it.end > now && length > 0).map_while(move |it| Some(time(it.start)?..time(it.end)?))
    }

    /// The minute at which the window that holds `minute` closes.
    fn open_until(&self, minute: i64) -> Option<i64> {
        let length = self.duration.whole_minutes();
        let days = (minute - length).div_euclid(DAY)..=minute.div_euclid(DAY);
        let start = days
            .rev()
            .filter(|&day| self.schedule.fires_on(day))
            .find_map(|day| Some(day * DAY + self.schedule.last_time_of_day((minute - day * DAY).min(DAY - 1))?))?;
        Some(start + length).filter(|&end| end > minute)
    }
}

/// Whether at every moment one of the windows is active.
pub fn leave_no_gap(windows: &[&Window]) -> bool {
    if windows.iter().any(|window| window.schedule.never_fires()) {
        return true;
    }
    // Dates fall on the same weekdays again after 28 years.
    let days = if windows.iter().all(|window| window.schedule.repeats_weekly()) { 7 } else { 28 * 366 };
    let start = 20_000 * DAY;
    let mut minute = start;
    while minute <= start + days * DAY {
        match windows.iter().filter_map(|window| window.open_until(minute)).max() {
            Some(end) => minute = end,
            None => return false,
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn window(schedule: &str, duration: &str) -> Window {
        Window { schedule: Schedule::parse(schedule).unwrap(), duration: Duration::parse(duration).unwrap() }
    }

    #[test]
    fn points_at_the_item_that_fails() {
        for (text, blamed) in [
            ("0 25 * * *", "25"),
            ("0  9 * * mon,1-7", "1-7"),
            ("0 0 * * sat-sun", "sat-sun"),
            ("*/0 * * * *", "*/0"),
            ("0 0 L * *", "L"),
            ("0 0 1-2-3 * *", "1-2-3"),
            ("0 0 9 * * *", "0 0 9 * * *"),
            ("@daily 9", "@daily 9"),
            ("TZ=Asia/Tokyo 0 9 * * *", "TZ=Asia/Tokyo 0 9 * * *"),
        ] {
            assert_eq!(&text[Schedule::parse(text).unwrap_err().at], blamed);
        }
    }

    #[test]
    fn lists_the_next_openings() {
        let next = |schedule, duration| {
            let window = window(schedule, duration);
            let openings = window.openings("2026-01-02T10:00:00Z".parse().unwrap()).take(2);
            openings
                .map(|it| format!("{} {}", it.start.strftime("%a %R"), it.end.strftime("%a %R")))
                .collect::<Vec<_>>()
        };
        assert_eq!(next("0 9 * * mon-fri", "8h"), ["Fri 09:00 Fri 17:00", "Mon 09:00 Mon 17:00"]);
        assert_eq!(next("0 0 * * sat,sun", "24h"), ["Sat 00:00 Mon 00:00", "Sat 00:00 Mon 00:00"]);
        assert!(next("@hourly", "1h").is_empty() && next("0 0 30 2 *", "1h").is_empty());
    }

    #[test]
    fn a_window_holds_its_start_and_not_its_end() {
        // 2026-01-02 is a Friday.
        for (schedule, duration, at, active) in [
            ("0 9 * * MON-fri", "8h", "2026-01-02T09:00:00Z", true),
            ("0 9 * * mon-fri", "8h", "2026-01-02T16:59:59Z", true),
            ("0 9 * * mon-fri", "8h", "2026-01-02T17:00:00Z", false),
            ("0 9 * * mon-fri", "8h", "2026-01-03T10:00:00Z", false),
            ("30 22 ? * fri", "48h", "2026-01-04T22:29:00Z", true),
            ("5/20 * * * *", "5m", "2026-01-02T03:47:00Z", true),
            ("0 0 15 * fri", "24h", "2026-01-02T12:00:00Z", true),
            ("0 0 15 * *", "24h", "2026-01-02T12:00:00Z", false),
            ("0 0 30 2 *", "1m", "2026-01-02T12:00:00Z", true),
        ] {
            assert_eq!(window(schedule, duration).is_active(at.parse().unwrap()), active, "{schedule} at {at}");
        }
    }

    #[test]
    fn knows_which_dates_exist() {
        for (text, never) in
            [("0 0 31 4,6 *", true), ("0 0 29 2 *", false), ("0 0 30 2 mon", false), (", * * * *", true)]
        {
            assert_eq!(Schedule::parse(text).unwrap().never_fires(), never, "{text}");
        }
    }

    #[test]
    fn finds_a_gap_of_one_minute() {
        assert!(leave_no_gap(&[&window("@daily", "24h")]));
        assert!(!leave_no_gap(&[&window("@daily", "23h59m")]));
        assert!(leave_no_gap(&[&window("0 9 * * *", "8h"), &window("0 17 * * *", "16h")]));
        assert!(!leave_no_gap(&[&window("0 0 * * mon-fri", "24h"), &window("0 0 * * sat", "47h59m")]));
        assert!(leave_no_gap(&[&window("@monthly", "744h")]));
        assert!(!leave_no_gap(&[&window("@yearly", "8760h")]));
        assert!(!leave_no_gap(&[]));
    }
}
