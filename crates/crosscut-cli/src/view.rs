//! `crosscut view`: hands a trace to the Firefox Profiler over the loopback interface.

use std::{
    net::{Ipv4Addr, TcpListener},
    process::ExitCode,
    thread,
};

use anyhow::{Context, Result, anyhow};
use crosscut_export::firefox;
use crosscut_trace::Trace;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tiny_http::{Header, Method, Request, Response, Server};

use crate::{files, input::Input, progress};

const FIREFOX_PROFILER: &str = "https://profiler.firefox.com";

/// Open a trace in the Firefox Profiler; the data stays on this machine
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    viewer: Viewer,
    #[command(flatten)]
    input: Input,
}

/// How a trace is shown. The default opens the Firefox Profiler in the user's browser.
#[derive(clap::Args, Default)]
pub(crate) struct Viewer {
    /// The viewer's address [default: https://profiler.firefox.com]
    #[arg(long, value_name = "URL")]
    #[allow(rustdoc::bare_urls, reason = "it is help text")]
    viewer: Option<String>,
    /// The port to serve on, at 127.0.0.1 [default: any free one]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the address; start no browser
    #[arg(long)]
    no_open: bool,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let trace = self.input.stored()?.load_to_draw()?;
        self.viewer.show(trace).map(|()| ExitCode::SUCCESS)
    }
}

impl Viewer {
    /// Serves the trace until the process is interrupted.
    pub(crate) fn show(&self, trace: Trace) -> Result<()> {
        let port = self.port.unwrap_or(0);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot listen on port {port}; give another with --port"))?;
        let mut profile = Vec::new();
        let notice = progress::during("converting", || firefox::write(&trace, &mut profile))?;
        notice.inspect(|notice| files::remark(notice));
        drop(trace);

        let mut token = [0; 16];
        getrandom::fill(&mut token).map_err(|error| anyhow!("cannot make a token: {error}"))?;
        let path = format!("/{:032x}/profile.json", u128::from_le_bytes(token));
        let address = format!("http://{}{path}", listener.local_addr()?);
        let viewer = self.viewer.as_deref().unwrap_or(FIREFOX_PROFILER).trim_end_matches('/');
        let link = format!("{viewer}/from-url/{}", utf8_percent_encode(&address, NON_ALPHANUMERIC));
        let server = Server::from_listener(listener, None).map_err(|error| anyhow!(error))?;

        files::print(&format!("Profile: {address}\nViewer:  {link}\n"))?;
        files::remark("serving until you press Ctrl-C");
        if !self.no_open
            && let Err(error) = open::that_detached(&link)
        {
            files::remark(&format!("cannot start a browser ({error}); open the viewer's address"));
        }
        thread::scope(|scope| {
            for request in server.incoming_requests() {
                scope.spawn(|| answer(request, &path, &profile));
            }
        });
        Ok(())
    }
}

fn answer(request: Request, path: &str, profile: &[u8]) {
    let (status, body) = match request.method() {
        _ if request.url() != path => (404, &[][..]),
        Method::Get | Method::Head => (200, profile),
        // A browser asks before it lets a public page fetch from this machine.
        Method::Options => (204, &[][..]),
        _ => (405, &[][..]),
    };
    let headers = [
        "Access-Control-Allow-Origin: *",
        "Access-Control-Allow-Private-Network: true",
        "Cache-Control: no-store",
        "Content-Type: application/json",
    ];
    let headers = headers.into_iter().filter(|_| status != 404).flat_map(str::parse::<Header>);
    let response = Response::new(status.into(), headers.collect(), body, Some(body.len()), None);
    // A client that hangs up is no fault of the server's.
    let _ = request.respond(response.with_chunked_threshold(usize::MAX));
}
