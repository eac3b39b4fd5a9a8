//! `screenshot`: a pane or a whole window as a PNG.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::commands::route::{Listener, Routed};
use crate::commands::{Call, Printed, Request, ToolOutput};
use crate::config::{Settings, Theme};
use crate::core::Context;
use crate::model::{Error, Hint, Result};
use crate::reply::{Body, Plain, Reply, Status};
use crate::screenshot::{self, ImageInfo};
use crate::task::ShowProgress;
use crate::text::one_line;

const MAX_SCALE: u8 = 4;
/// In base64 this stays under the 5 MB at which models refuse an image.
const MAX_TOOL_IMAGE: usize = 3 << 20;

/// Draw a terminal, a pane or a whole window as a PNG
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Screenshot {
    /// A terminal, or the id (%3, @2, $1) or exact name of a pane, window or session
    pub target: String,
    /// The file to write or replace [default: a new one here, named after the target]
    #[arg(long, value_name = "FILE.png")]
    #[serde(skip)]
    pub output: Option<PathBuf>,
    /// The default colours [default: the theme setting, or dark]
    #[arg(long)]
    pub theme: Option<Theme>,
    /// Enlarge it, up to 4 times; at 1 a cell is 10x20 pixels [default: 1]
    #[arg(long, value_name = "TIMES")]
    #[schemars(range(min = 1, max = MAX_SCALE))]
    pub scale: Option<u8>,
}

#[derive(Serialize, JsonSchema)]
pub struct ScreenshotReply {
    screenshot: ImageInfo,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
}

impl Body for ScreenshotReply {
    fn plain(&self) -> Plain<'_> {
        let image = &self.screenshot;
        let (id, width, height) = (&image.id, image.width, image.height);
        let path = self.path.as_deref().map(one_line).unwrap_or_default();
        Plain::summary(format!("{path}: {id}, {width}x{height} pixels"))
    }
}

impl Request for Screenshot {
    type Body = ScreenshotReply;

    fn execute(self, context: &Context) -> Result<Reply<ScreenshotReply>> {
        self.save(|| self.draw(context))
    }

    /// A tool returns the image itself, and writes no file.
    fn run_as_tool(self, context: &Context, _: ShowProgress<'_>) -> Result<ToolOutput> {
        let (reply, png) = self.draw(context)?;
        if png.len() > MAX_TOOL_IMAGE {
            let fault = format!("the picture has {} bytes, which is over 3 MiB", png.len());
            return Err(Error::bad_args(fault).with_hint("use a smaller scale, or draw one pane"));
        }
        Ok(ToolOutput {
            png: Some(png),
            ..reply.into()
        })
    }
}

/// What a host says of its picture.
#[derive(Deserialize)]
struct Drawn {
    screenshot: ImageInfo,
    #[serde(default)]
    next: Vec<Hint>,
}

/// The host draws the picture as it would for a tool, and the file is written here.
pub(super) fn from_host(routed: &Routed, call: &Call<'_>) -> Result<Printed> {
    let (host, part) = routed.only_part()?;
    let request: Screenshot = call.arguments()?;
    let theme = match request.theme.unwrap_or_else(|| Settings::load().theme) {
        Theme::Light => "light",
        Theme::Dark | Theme::Auto => "dark",
    };
    let draw = part.as_tool(
        serde_json::json!({"target": part.text("target"), "theme": theme, "scale": request.scale}),
    );
    let reply = request.save(|| {
        let reply = draw.forward(host, call.context, draw.patience(), Listener::NONE)?;
        let Drawn { screenshot, next } = reply.read(host)?;
        let body = ScreenshotReply {
            screenshot,
            path: None,
        };
        Ok((
            Reply::new(Status::Ok, body).with_next(next),
            reply.png.unwrap_or_default(),
        ))
    });
    Ok(reply?.into())
}

impl Screenshot {
    fn save(
        &self,
        draw: impl FnOnce() -> Result<(Reply<ScreenshotReply>, Vec<u8>)>,
    ) -> Result<Reply<ScreenshotReply>> {
        let output = self.output.as_deref();
        output.map_or(Ok(()), screenshot::check_file_name)?;
        let (mut reply, png) = draw()?;
        let path = screenshot::save(&png, output, &self.target)?;
        reply.body.path = Some(path.to_string_lossy().into());
        Ok(reply)
    }

    fn draw(&self, context: &Context) -> Result<(Reply<ScreenshotReply>, Vec<u8>)> {
        let scale = self.scale.unwrap_or(1);
        if !(1..=MAX_SCALE).contains(&scale) {
            return Err(Error::usage(format!("--scale is from 1 to {MAX_SCALE}")));
        }
        let settings = Settings::load();
        let theme = self.theme.unwrap_or(settings.theme);
        let (screenshot, png, advice) = screenshot::draw(context, &self.target, theme, scale)?;
        let faults = settings.faults.iter();
        let faults = faults.map(|fault| format!("a setting was ignored: {fault}").into());
        let path = None;
        let reply = Reply::new(Status::Ok, ScreenshotReply { screenshot, path });
        Ok((reply.with_next(advice).with_next(faults), png))
    }
}
