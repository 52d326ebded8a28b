//! The outcome of one trial.

use crosscut_papi::PapiOption;

/// Something that was tried.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Check {
    /// `sampling`, `opencl-loader`, `opencl-device`, `pmu`, `events`, `papi`, `papi-hardware`,
    /// `papi-components` or `papi-options`. Those of the CUDA self-test begin with `cuda-`.
    pub subject: &'static str,
    /// Whether it works.
    pub works: bool,
    /// What was tried, where there are several of a kind: devices, events or components.
    pub names: Vec<String>,
    /// What was found or, if it does not work, the cause and the cure.
    pub detail: String,
    /// The values of PAPI's options that `detail` puts into words.
    pub options: Vec<PapiOption>,
}

impl Check {
    pub(crate) fn new(subject: &'static str, outcome: Result<String, String>) -> Self {
        Self {
            subject,
            works: outcome.is_ok(),
            names: Vec::new(),
            detail: outcome.unwrap_or_else(|why| why),
            options: Vec::new(),
        }
    }

    /// One check for all that work, then one for each distinct reason that others do not.
    pub(crate) fn grouped(
        subject: &'static str,
        trials: impl Iterator<Item = (String, Option<String>)>,
    ) -> Vec<Self> {
        let mut checks = Vec::<Self>::new();
        for (name, failure) in trials {
            let check = Self::new(subject, failure.map_or(Ok(String::new()), Err));
            match checks
                .iter_mut()
                .find(|known| (known.works, &known.detail) == (check.works, &check.detail))
            {
                Some(known) => known.names.push(name),
                None => checks.push(Self { names: vec![name], ..check }),
            }
        }
        checks.sort_by_key(|check| !check.works);
        checks
    }
}
