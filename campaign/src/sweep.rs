//! The points of a sweep, and the verdicts expected at them.

use indexmap::{IndexMap, IndexSet};
use polytick_ir::{Remark, unknown_name};

use crate::options::{Value, fail, items, table, text};
use crate::plan::MOST_JOBS;

const VERDICTS: [&str; 4] = ["proved", "violated", "bounded", "unknown"];

type Values = IndexMap<String, Vec<String>>;
pub(crate) type Point = IndexMap<String, String>;

/// The values of each swept name. The last name varies fastest.
#[derive(Default)]
pub(crate) struct Sweep(Values);

impl Sweep {
    pub(crate) fn read(value: &Value) -> Result<Sweep, Remark> {
        let mut sweep = Sweep::default();
        for (name, values) in table(value)? {
            sweep.0.insert(name.get_ref().to_string(), listed(values)?);
        }
        Ok(sweep)
    }

    pub(crate) fn size(&self) -> usize {
        self.0.values().fold(1, |size, values| size.saturating_mul(values.len()))
    }

    /// How far apart two points are that differ by one value of this axis.
    fn stride(&self, axis: usize) -> usize {
        self.0.values().skip(axis + 1).map(Vec::len).product()
    }

    fn position(&self, point: usize, axis: usize) -> usize {
        point / self.stride(axis) % self.0[axis].len()
    }

    pub(crate) fn point(&self, point: usize) -> Point {
        let axes = self.0.iter().enumerate();
        axes.map(|(axis, (name, values))| (name.clone(), values[self.position(point, axis)].clone()))
            .collect()
    }

    /// The point that has the value before on this axis.
    pub(crate) fn before(&self, point: usize, axis: usize) -> Option<usize> {
        (self.position(point, axis) > 0).then(|| point - self.stride(axis))
    }

    pub(crate) fn axis(&self, name: &str, place: std::ops::Range<usize>) -> Result<usize, Remark> {
        let unknown = || fail(place, unknown_name("swept name", name, self.0.keys().map(String::as_str)));
        self.0.get_index_of(name).map_or_else(unknown, Ok)
    }
}

/// The distinct values of a list, whose items may be ranges such as `"2..=6"`.
fn listed(list: &Value) -> Result<Vec<String>, Remark> {
    let mut values = IndexSet::new();
    for item in items(list) {
        let written = text(item)?;
        let found = match range(&written) {
            Some(range) => range.take(MOST_JOBS + 1).map(|number| number.to_string()).collect(),
            None => vec![written],
        };
        for value in found {
            if let Some(again) = values.replace(value) {
                return fail(item.span(), format!("`{again}` is listed twice"));
            }
        }
        if values.len() > MOST_JOBS {
            return fail(item.span(), format!("a campaign has at most {MOST_JOBS} jobs"));
        }
    }
    if values.is_empty() { fail(list.span(), "this list has no value") } else { Ok(Vec::from_iter(values)) }
}

fn range(text: &str) -> Option<std::ops::Range<i64>> {
    let (low, high) = text.split_once("..")?;
    let (high, extra) = high.strip_prefix('=').map_or((high, 0), |high| (high, 1));
    Some(low.trim().parse().ok()?..high.trim().parse::<i64>().ok()?.checked_add(extra)?)
}

/// Verdicts, each with the values that a point must have for it. Later ones override earlier ones.
#[derive(Default)]
pub(crate) struct Expectations(Vec<(Values, IndexMap<String, String>)>);

impl Expectations {
    pub(crate) fn read(
        everywhere: Option<&Value>,
        at: Option<&Value>,
        sweep: &Sweep,
    ) -> Result<Self, Remark> {
        let mut all = Vec::from_iter(everywhere.map(verdicts).transpose()?.map(|it| (IndexMap::new(), it)));
        for entry in at.map_or(&[][..], items) {
            let (mut region, mut expected) = (IndexMap::new(), None);
            for (name, value) in table(entry)? {
                if name.get_ref() == "expect" {
                    expected = Some(verdicts(value)?);
                    continue;
                }
                let (swept, values) = (&sweep.0[sweep.axis(name.get_ref(), name.span())?], listed(value)?);
                if let Some(stray) = values.iter().find(|value| !swept.contains(value)) {
                    return fail(value.span(), format!("the sweep gives `{name}` no value `{stray}`"));
                }
                region.insert(name.get_ref().to_string(), values);
            }
            let Some(expected) = expected else { return fail(entry.span(), "`at` needs an `expect`") };
            all.push((region, expected));
        }
        Ok(Expectations(all))
    }

    pub(crate) fn at(&self, point: &Point) -> IndexMap<String, String> {
        let here =
            self.0.iter().filter(|(region, _)| region.iter().all(|(name, some)| some.contains(&point[name])));
        here.flat_map(|(_, verdicts)| verdicts.clone()).collect()
    }
}

fn verdicts(value: &Value) -> Result<IndexMap<String, String>, Remark> {
    let mut all = IndexMap::new();
    for (property, value) in table(value)? {
        let verdict = text(value)?;
        if !VERDICTS.contains(&verdict.as_str()) {
            return fail(value.span(), unknown_name("verdict", &verdict, VERDICTS));
        }
        all.insert(property.get_ref().to_string(), verdict);
    }
    Ok(all)
}
