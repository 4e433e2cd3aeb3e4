//! Dates, times and durations: RFC 3339, section 5.6 and appendix A.

const HOUR_AND_MINUTE: &str = r"([01]\d|2[0-3]):[0-5]\d";
const FRACTION: &str = r"(\.\d+)?";

pub fn date() -> String {
    let in_every_month = r"(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])";
    let beyond_february = "(0[13-9]|1[0-2])-(29|30)";
    let in_long_months = "(0[13578]|1[02])-31";
    let fourth = "(0[48]|[2468][048]|[13579][26])";
    let leap_year = format!(r"(\d\d{fourth}|(00|{fourth})00)");
    format!(r"(\d{{4}}-({in_every_month}|{beyond_february}|{in_long_months})|{leap_year}-02-29)")
}

/// A leap second is written in UTC only. Elsewhere the offset must match the time of day, which
/// takes states for each of its 1,440 minutes.
pub fn time() -> String {
    let leap_second = format!("23:59:60{FRACTION}([Zz]|[+-]00:00)");
    format!("({}|{leap_second})", time_with_second(r"[0-5]\d"))
}

pub fn any_time() -> String {
    time_with_second(r"([0-5]\d|60)")
}

fn time_with_second(second: &str) -> String {
    format!("{HOUR_AND_MINUTE}:{second}{FRACTION}([Zz]|[+-]{HOUR_AND_MINUTE})")
}

pub fn duration() -> String {
    // Units go from large to small, and skip none.
    let run = |[large, middle, small]: [char; 3]| {
        let from_middle = format!(r"\d+{middle}(\d+{small})?");
        format!(r"(\d+{large}({from_middle})?|{from_middle}|\d+{small})")
    };
    let (date, time) = (run(['Y', 'M', 'D']), run(['H', 'M', 'S']));
    format!(r"P({date}(T{time})?|T{time}|\d+W)")
}
