//! What an evaluation found, in the form that every report is written from.

use serde::Serialize;

/// Everything that one `eval` found.
#[derive(Debug, Clone, Serialize)]
pub struct Findings {
    /// The name of the folder or manifest, without its path.
    pub set: String,
    /// How many people it has.
    pub people: usize,
    /// How many captures it has.
    pub captures: usize,
    /// How they were split, in words.
    pub protocol: String,
    /// The captures in which no face was found.
    pub failures: Vec<Failure>,
    /// The comparisons.
    pub studies: Vec<Study>,
}

/// A capture in which a detector found no face.
#[derive(Debug, Clone, Serialize)]
pub struct Failure {
    /// The detector's name in a recipe.
    pub detector: String,
    /// Whose capture it is.
    pub person: String,
    /// Its file's name.
    pub capture: String,
    /// Its variation, if it has one.
    pub variation: Option<String>,
    /// The refusal's code.
    pub reason: String,
}

/// Recipes that are compared with each other.
#[derive(Debug, Clone, Serialize)]
pub struct Study {
    /// What `--study` calls it.
    pub name: String,
    /// What it asks, in a sentence.
    pub question: String,
    /// How each recipe did.
    pub results: Vec<Performance>,
    /// The recipes that could not run, and why.
    pub skipped: Vec<(String, String)>,
}

/// How one recipe did. Shares are fractions, and a probe with no face is a miss.
#[derive(Debug, Clone, Serialize)]
pub struct Performance {
    /// Its methods.
    pub recipe: String,
    /// How many of each person's captures were enrolled, where that is fixed.
    pub enrolled: Option<usize>,
    /// How many probes there were, over all repeats.
    pub probes: usize,
    /// Those in which no face was found.
    pub no_face: usize,
    /// The share that guessing would rank first.
    pub chance: f64,
    /// The share ranked first, as a mean over the repeats.
    pub rank1: f64,
    /// The share among the first five.
    pub rank5: f64,
    /// The standard deviations of those two over the repeats, if there were several.
    pub deviations: Option<(f64, f64)>,
    /// The share among the first 1, 2, 3 and so on, to 50 at most.
    pub cmc: Vec<f64>,
    /// False match and false non-match rates of single comparisons, at up to 60 thresholds.
    pub det: Vec<(f64, f64)>,
    /// The rate at which those two are equal.
    pub eer: f64,
    /// How the scores are spread.
    pub scores: Histogram,
    /// Under the open-set protocol, the share of enrolled people's probes that are ranked first
    /// and over the thresholds that name 1% and 10% of strangers.
    pub open_set: Option<(f64, f64)>,
    /// The probes of each variation.
    pub variations: Vec<Variation>,
}

/// Counts of scores in equal bins.
#[derive(Debug, Clone, Serialize)]
pub struct Histogram {
    /// Where the first bin starts and the last one ends.
    pub range: (f64, f64),
    /// Of a probe against its own person.
    pub own: Vec<usize>,
    /// Of a probe against anyone else.
    pub others: Vec<usize>,
}

/// How a recipe did on one kind of probe.
#[derive(Debug, Clone, Serialize)]
pub struct Variation {
    /// The kind.
    pub name: String,
    /// How many probes there were.
    pub probes: usize,
    /// The share ranked first.
    pub rank1: f64,
}
