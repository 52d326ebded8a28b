//! Installing what a task needs, after saying what that is.

pub(crate) mod packages;
pub(crate) mod tools;

use anyhow::Result;

use self::packages::Package;
use self::tools::Tool;

/// Installs those of `packages` and `tools` that are missing. Tools go in the order given.
pub(crate) fn install(packages: &[&Package], tools: &[&Tool]) -> Result<()> {
    let packages = packages::missing(packages)?;
    let tools = tools::missing(tools)?;
    if packages.is_empty() && tools.is_empty() {
        return Ok(());
    }
    eprintln!("About to install:");
    if !packages.is_empty() {
        eprintln!("  {}", packages::plan(&packages));
    }
    tools.iter().for_each(|tool| eprintln!("  {}", tool.plan()));

    packages::install(&packages)?;
    tools.iter().try_for_each(|tool| tool.install())
}
