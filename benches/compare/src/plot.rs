//! An SVG of first-mask time against mask time: a dot for each schema, a ring at each median.

use std::fmt::Write;

use anyhow::{Result, ensure};
use harness::stats::Samples;
use harness::table::with_commas;

use compare::engine::Engine;
use compare::results::Results;

const WIDTH: f64 = 760.0;
const HEIGHT: f64 = 480.0;
const LEFT: f64 = 80.0;
const RIGHT: f64 = WIDTH - 30.0;
const TOP: f64 = 50.0;
const BOTTOM: f64 = HEIGHT - 60.0;

/// An engine's times for each schema, in nanoseconds.
struct Cloud {
    label: String,
    colour: &'static str,
    first_masks: Vec<f64>,
    mean_masks: Vec<f64>,
}

pub fn draw(all: &[Results]) -> Result<String> {
    let shown: Vec<&Results> =
        all.iter().filter(|results| results.engine != Engine::MaskwrightDefault).collect();
    let clouds: Vec<Cloud> = shown.iter().map(|results| Cloud::new(results, &shown)).collect();
    let schemas = clouds.first().map_or(0, |cloud| cloud.first_masks.len());
    ensure!(schemas > 0, "nothing to plot: no schema passes in every engine");
    let x = LogAxis::new(clouds.iter().flat_map(|cloud| &cloud.first_masks), LEFT, RIGHT);
    let y = LogAxis::new(clouds.iter().flat_map(|cloud| &cloud.mean_masks), BOTTOM, TOP);

    let mut svg = String::new();
    writeln!(
        svg,
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="13" text-anchor="middle">"#
    )?;
    writeln!(svg, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
    draw_axes(&mut svg, &x, &y, schemas)?;
    for cloud in &clouds {
        cloud.draw_dots(&mut svg, &x, &y)?;
    }
    for cloud in &clouds {
        cloud.draw_median(&mut svg, &x, &y)?;
    }
    Ok(svg + "</svg>\n")
}

fn draw_axes(svg: &mut String, x: &LogAxis, y: &LogAxis, schemas: usize) -> Result<()> {
    let (centre, middle) = ((LEFT + RIGHT) / 2.0, (TOP + BOTTOM) / 2.0);
    let schemas = with_commas(schemas);
    writeln!(
        svg,
        r#"<text x="{centre}" y="28">{schemas} MaskBench schemas that all these engines pass. Rings are medians; lower left is quicker.</text>"#
    )?;
    writeln!(svg, r#"<text x="{centre}" y="{BOTTOM}" dy="44">Schema text to first mask</text>"#)?;
    writeln!(
        svg,
        r#"<text transform="translate(20 {middle}) rotate(-90)">Mean mask time per token</text>"#
    )?;
    for (at, label) in x.ticks() {
        writeln!(svg, r#"<path d="M{at:.1} {TOP}V{BOTTOM}" stroke="gainsboro"/>"#)?;
        writeln!(svg, r#"<text x="{at:.1}" y="{BOTTOM}" dy="20">{label}</text>"#)?;
    }
    for (at, label) in y.ticks() {
        writeln!(svg, r#"<path d="M{LEFT} {at:.1}H{RIGHT}" stroke="gainsboro"/>"#)?;
        writeln!(
            svg,
            r#"<text x="{LEFT}" y="{at:.1}" dx="-8" dy="4" text-anchor="end">{label}</text>"#
        )?;
    }
    Ok(())
}

impl Cloud {
    fn new(results: &Results, shown: &[&Results]) -> Self {
        let (first_masks, mean_masks) = results
            .passed_with(shown)
            .into_iter()
            .filter(|outcome| !outcome.valid.is_empty())
            .map(|outcome| (outcome.first_mask as f64, Samples::from_iter(outcome.steps()).mean()))
            .unzip();
        // From Okabe and Ito's palette, which colour-blind readers can tell apart.
        let colour = match results.engine {
            Engine::Llguidance | Engine::LlguidancePython => "#0072b2",
            Engine::Glrmask => "#009e73",
            Engine::GlrmaskFastCompile => "#e69f00",
            Engine::Xgrammar | Engine::XgrammarPython => "#cc79a7",
            _ => "#d55e00",
        };
        Self { label: results.label(), colour, first_masks, mean_masks }
    }

    fn draw_dots(&self, svg: &mut String, x: &LogAxis, y: &LogAxis) -> Result<()> {
        writeln!(svg, r#"<g fill="{}" fill-opacity="0.35">"#, self.colour)?;
        for (&first_mask, &mask) in self.first_masks.iter().zip(&self.mean_masks) {
            let (x, y) = (x.position(first_mask), y.position(mask));
            writeln!(svg, r#"<circle cx="{x:.1}" cy="{y:.1}" r="2.5"/>"#)?;
        }
        Ok(writeln!(svg, "</g>")?)
    }

    fn draw_median(&self, svg: &mut String, x: &LogAxis, y: &LogAxis) -> Result<()> {
        let median = |times: &[f64]| Samples::from_iter(times.iter().copied()).median();
        let (x, y) = (x.position(median(&self.first_masks)), y.position(median(&self.mean_masks)));
        let Self { label, colour, .. } = self;
        writeln!(
            svg,
            r#"<g transform="translate({x:.1} {y:.1})" font-size="15" font-weight="bold">"#
        )?;
        writeln!(svg, r#"<circle r="7" fill="white" stroke="{colour}" stroke-width="4"/>"#)?;
        writeln!(
            svg,
            r#"<text y="-16" stroke="white" stroke-width="4" stroke-linejoin="round">{label}</text>"#
        )?;
        Ok(writeln!(svg, r#"<text y="-16" fill="{colour}">{label}</text></g>"#)?)
    }
}

/// Maps whole decades of nanoseconds to a stretch of the picture.
struct LogAxis {
    first_decade: i32,
    last_decade: i32,
    from: f64,
    to: f64,
}

impl LogAxis {
    fn new<'a>(times: impl Iterator<Item = &'a f64>, from: f64, to: f64) -> Self {
        let decades: Samples = times.map(|time| time.log10().floor()).collect();
        Self {
            first_decade: decades.percentile(0.0) as i32,
            last_decade: decades.percentile(100.0) as i32 + 1,
            from,
            to,
        }
    }

    fn position(&self, time: f64) -> f64 {
        let span = f64::from(self.last_decade - self.first_decade);
        self.from + (self.to - self.from) * (time.log10() - f64::from(self.first_decade)) / span
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        (self.first_decade..=self.last_decade).map(|decade| {
            let thousands = (decade / 3).min(3);
            let unit = ["ns", "µs", "ms", "s"][thousands as usize];
            let label = format!("{} {unit}", 10_f64.powi(decade - 3 * thousands));
            (self.position(10_f64.powi(decade)), label)
        })
    }
}
