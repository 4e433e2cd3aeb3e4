//! Markdown tables, and the figures in them.

/// Prints a table under a heading, padded so that it also reads well in a terminal.
pub fn print(title: &str, header: &[&str], rows: &[Vec<String>]) {
    let width = |column: usize| {
        let cells = rows.iter().map(|row| row[column].chars().count());
        cells.fold(header[column].chars().count().max(3), usize::max)
    };
    let widths: Vec<usize> = (0..header.len()).map(width).collect();
    let header = header.iter().map(|&name| name.to_owned()).collect();
    let rule = widths.iter().map(|&width| "-".repeat(width)).collect();

    println!("\n### {title}\n");
    for row in [&header, &rule].into_iter().chain(rows) {
        for (cell, &width) in row.iter().zip(&widths) {
            print!("| {:width$} ", cell.replace('|', "\\|"));
        }
        println!("|");
    }
}

/// A row of cells, each of any type that displays.
#[macro_export]
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}

/// A number with commas, and with decimals only where it is small.
pub fn figure(value: f64) -> String {
    match value {
        _ if !value.is_finite() => "-".to_owned(),
        ..9.995 => format!("{value:.2}"),
        ..99.95 => format!("{value:.1}"),
        _ => with_commas(value.round() as usize),
    }
}

pub fn with_commas(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", with_commas(count / 1000), count % 1000),
    }
}

pub fn micros(nanos: f64) -> String {
    figure(nanos / 1e3)
}

pub fn millis(nanos: f64) -> String {
    figure(nanos / 1e6)
}

pub fn times(ratio: f64) -> String {
    figure(ratio) + "x"
}

pub fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}
