//! What is wrong with a set of ranks. Each `ranks` is words such as `rank 3` or `ranks 0-2, 7`.

use crosscut_trace::{Exit, Notice, ProfilingVerbosity};

use crate::alignment::Alignment;

fn about_ranks(code: &str, ranks: &str, rest: &str) -> Notice {
    Notice::new(code, format!("{ranks} {rest}")).about(ranks)
}

pub(crate) fn missing(ranks: &str) -> Notice {
    let message = format!("missing {ranks}: totals and spreads cover only the other ranks");
    Notice::new("ranks-missing", message).about(ranks)
}

pub(crate) fn given_again(ranks: &str) -> Notice {
    let message =
        format!("repeated {ranks}: the same recording was given again, and is counted once");
    Notice::new("ranks-given-again", message).about(ranks)
}

pub(crate) fn recorded_again(ranks: &str) -> Notice {
    let message = format!(
        "repeated {ranks}: different recordings were added together; leave out those of other runs"
    );
    Notice::new("ranks-recorded-again", message).about(ranks)
}

pub(crate) fn numbered(ranks: &str) -> Notice {
    let message =
        format!("numbered {ranks}: no launcher gave them a rank, so they are in the order given");
    Notice::new("ranks-numbered", message).about(ranks)
}

pub(crate) fn from_smaller_job(ranks: &str) -> Notice {
    let rest = "came from a job of fewer ranks than the rest; leave out traces of other runs";
    about_ranks("ranks-from-smaller-job", ranks, rest)
}

pub(crate) fn without_wall_clock(ranks: &str) -> Notice {
    let rest = "recorded no wall clock, and so began at time 0 here";
    about_ranks("ranks-without-wall-clock", ranks, rest)
}

pub(crate) fn at_another_time(ranks: &str) -> Notice {
    let rest = "did not run at the same time as the rest: a trace is left from another run, or a \
                host's clock is wrong";
    about_ranks("ranks-at-another-time", ranks, rest)
}

/// `None` if the ranks are aligned exactly.
pub(crate) fn alignment(alignment: Alignment) -> Option<Notice> {
    let message = alignment.to_string();
    match alignment {
        Alignment::OneHost => None,
        Alignment::Synchronised { error_ns } => {
            Some(Notice::new("hosts-synchronised", message).with_figure("error_ns", error_ns))
        }
        Alignment::Unknown => Some(Notice::new("hosts-not-synchronised", message)),
    }
}

pub(crate) fn least_verbose(ranks: &str, least: ProfilingVerbosity) -> Notice {
    let rest = format!("recorded only at verbosity {least}, so the rest are lowered to that");
    about_ranks("ranks-less-verbose", ranks, &rest).because(least)
}

pub(crate) fn failed(ranks: &str, exit: Option<Exit>) -> Notice {
    let how = match exit {
        Some(Exit::Code(code)) => format!("exited with status {code}"),
        Some(Exit::Signal(signal)) => format!("died of signal {signal}"),
        None => "did not record an exit".into(),
    };
    about_ranks("ranks-failed", ranks, &how).because(how)
}

pub(crate) fn not_sampled(ranks: &str) -> Notice {
    let rest = "took no CPU samples, so CPU totals cover only the others";
    about_ranks("ranks-not-sampled", ranks, rest)
}

pub(crate) fn sampled_another_event(ranks: &str, usual: &str) -> Notice {
    let rest = format!(
        "sampled another event than {usual}; those samples are left out, and counted as lost"
    );
    about_ranks("ranks-other-event", ranks, &rest).because(usual)
}

pub(crate) fn sampled_less_often(ranks: &str) -> Notice {
    let rest =
        "sampled less often than the rest; those samples weigh more, so that CPU times compare";
    about_ranks("ranks-other-rate", ranks, rest)
}

pub(crate) fn used_another_sampler(ranks: &str, usual: &str) -> Notice {
    let rest = format!("used another sampler than {usual}");
    about_ranks("ranks-other-sampler", ranks, &rest).because(usual)
}

pub(crate) fn sampled_the_kernel(ranks: &str) -> Notice {
    let rest = "sampled time in the kernel too, and the rest did not";
    about_ranks("ranks-sampled-kernel", ranks, rest)
}

/// A rank's own notice, which only some ranks gave. It keeps its code.
pub(crate) fn of_some(ranks: &str, mut notice: Notice) -> Notice {
    notice.message = format!("{ranks}: {}", notice.message);
    notice
}

/// The notice of rank `shown`, which `ranks` gave with other figures.
pub(crate) fn with_varying_figures(ranks: &str, shown: u32, mut notice: Notice) -> Notice {
    notice.message =
        format!("{ranks} (the numbers vary; these are rank {shown}'s): {}", notice.message);
    notice
}
