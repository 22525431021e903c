//! Colours by purpose, fitted to what the terminal can show.

use std::fmt;

use ratatui::style::{Color, Modifier, Style};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};

use super::{Layer, Scalar, layers, names};
use crate::{
    config::{ConfigError, Env, unknown},
    model::Severity,
};

macro_rules! hues {
    ($($variant:ident $name:literal,)+) => {
        /// What a colour is for.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Hue { $($variant,)+ }

        const HUES: &[(&str, Hue)] = &[$(($name, Hue::$variant),)+];
    };
}

hues! {
    Background "background", Text "text", Muted "muted", Border "border", Accent "accent",
    Bar "bar", Cursor "cursor", Selection "selection", Match "match",
    Added "added", Removed "removed", AddedLine "added-line", RemovedLine "removed-line",
    AddedWord "added-word", RemovedWord "removed-word",
    Critical "critical", High "high", Medium "medium", Low "low",
    Comment "comment", Keyword "keyword", String "string", Constant "constant",
    Function "function", Type "type", Attribute "attribute",
}

/// The levels of each channel in the 6×6×6 cube of a 256-colour terminal.
const CUBE: [u8; 6] = [0, 95, 135, 175, 215, 255];

#[derive(Debug, Clone, PartialEq)]
pub struct Theme {
    pub name: String,
    colours: [Color; HUES.len()],
}

#[derive(Clone, Copy, PartialEq)]
enum Depth {
    None,
    Sixteen,
    Indexed,
    True,
}

impl Theme {
    pub fn load(env: &Env, name: Option<&str>) -> Result<Self, ConfigError> {
        let depth = Depth::of(env);
        let name = name.unwrap_or(match depth {
            Depth::None | Depth::Sixteen => "terminal",
            _ if has_light_background(env) => "light",
            _ => ThemeFile::BASE,
        });
        let mut colours = [Color::Reset; HUES.len()];
        for (hue, colour) in
            layers::<ThemeFile>(env, name)?.into_iter().flat_map(|file| file.colors.0)
        {
            colours[hue as usize] = depth.fit(hue, colour);
        }
        Ok(Self { name: name.to_owned(), colours })
    }

    pub fn names(env: &Env) -> Vec<String> {
        names::<ThemeFile>(env)
    }

    pub fn colour(&self, hue: Hue) -> Color {
        self.colours[hue as usize]
    }

    pub fn base(&self) -> Style {
        self.ink(Hue::Text).bg(self.colour(Hue::Background))
    }

    /// `hue` as the colour of text.
    pub fn ink(&self, hue: Hue) -> Style {
        Style::new().fg(self.colour(hue))
    }

    pub fn bold(&self, hue: Hue) -> Style {
        self.ink(hue).add_modifier(Modifier::BOLD)
    }

    /// `hue` as a background. Where the theme has none, an attribute says the same.
    pub fn fill(&self, hue: Hue) -> Style {
        match (self.colour(hue), hue) {
            (Color::Reset, Hue::AddedWord | Hue::RemovedWord) => {
                Style::new().add_modifier(Modifier::BOLD | Modifier::UNDERLINED)
            }
            (_, Hue::Match) => self.ink(hue).bg(self.on_match()).add_modifier(Modifier::REVERSED),
            (Color::Reset, Hue::Selection) => Style::new().add_modifier(Modifier::REVERSED),
            (Color::Reset, Hue::Cursor | Hue::Bar) => Style::new().add_modifier(Modifier::BOLD),
            (Color::Reset, _) => Style::new(),
            (colour, _) => Style::new().bg(colour),
        }
    }

    /// The darker of text and background, since matches are marked in a bright colour.
    fn on_match(&self) -> Color {
        let brightness = |colour| match colour {
            Color::Rgb(r, g, b) => u32::from(r) + u32::from(g) + u32::from(b),
            Color::Indexed(grey @ 232..) => 24 + 30 * u32::from(grey - 232),
            Color::Indexed(cube @ 16..) => [36, 6, 1]
                .map(|step| u32::from(CUBE[usize::from((cube - 16) / step % 6)]))
                .iter()
                .sum(),
            _ => 0,
        };
        std::cmp::min_by_key(self.colour(Hue::Background), self.colour(Hue::Text), |c| {
            brightness(*c)
        })
    }
}

impl From<Severity> for Hue {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Critical => Self::Critical,
            Severity::High => Self::High,
            Severity::Medium => Self::Medium,
            Severity::Low => Self::Low,
        }
    }
}

impl Depth {
    /// From the environment alone: a terminal that is asked may never answer.
    fn of(env: &Env) -> Self {
        let term = env.var("TERM").unwrap_or_default();
        if env.var("NO_COLOR").is_some() || term == "dumb" {
            Self::None
        } else if matches!(env.var("COLORTERM"), Some("truecolor" | "24bit"))
            || env.var("WT_SESSION").is_some()
            || ["direct", "kitty", "ghostty", "alacritty", "wezterm", "foot"]
                .iter()
                .any(|name| term.contains(name))
        {
            Self::True
        } else if term.contains("256") {
            Self::Indexed
        } else {
            Self::Sixteen
        }
    }

    fn fit(self, hue: Hue, colour: Color) -> Color {
        match (self, colour) {
            (Self::None, _) => Color::Reset,
            (Self::Sixteen | Self::Indexed, Color::Rgb(r, g, b)) => indexed(hue, [r, g, b]),
            _ => colour,
        }
    }
}

fn has_light_background(env: &Env) -> bool {
    matches!(env.var("COLORFGBG").and_then(|pair| pair.rsplit(';').next()), Some("7" | "15"))
}

/// The nearest of the 256 colours.
fn indexed(hue: Hue, rgb: [u8; 3]) -> Color {
    let distance = |other: [u8; 3]| -> u32 {
        rgb.iter().zip(other).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
    };
    let mut steps =
        rgb.map(|channel| (0..6).min_by_key(|step| CUBE[*step].abs_diff(channel)).unwrap_or(0));
    let is_dark = rgb.iter().all(|channel| *channel < 128);
    let strongest = (0..3).max_by_key(|channel| rgb[*channel]).unwrap_or(0);
    // A faint tint is nearest to a grey, which would make added and removed look the same. The
    // cube has no faint dark colours, so dark themes keep their tint for the gutter and changed words.
    let tint = match hue {
        Hue::AddedWord | Hue::RemovedWord if is_dark => Some((0, 1)),
        Hue::AddedWord | Hue::RemovedWord => Some((3, 5)),
        Hue::AddedLine | Hue::RemovedLine if is_dark => return Color::Reset,
        Hue::AddedLine | Hue::RemovedLine => Some((4, 5)),
        _ => None,
    };
    let grey = (0..24).min_by_key(|step| distance([8 + 10 * step; 3])).unwrap_or(0);
    if let Some((weak, strong)) = tint {
        steps = [0, 1, 2].map(|channel| if channel == strongest { strong } else { weak });
    } else if distance([8 + 10 * grey; 3]) < distance(steps.map(|step| CUBE[step])) {
        return Color::Indexed(232 + grey);
    }
    Color::Indexed(16 + (36 * steps[0] + 6 * steps[1] + steps[2]) as u8)
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a theme, with `colors`")]
struct ThemeFile {
    extends: Option<String>,
    #[serde(alias = "colours")]
    colors: Colours,
}

impl Layer for ThemeFile {
    const KIND: &str = "theme";
    const BASE: &str = "dark";

    fn extends(&self) -> Option<&str> {
        self.extends.as_deref()
    }
}

#[derive(Default)]
struct Colours(Vec<(Hue, Color)>);

impl<'de> Deserialize<'de> for Colours {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Colours {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("lines of the form `name: colour`")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(hue) = map.next_key_seed(Scalar(parse_hue))? {
            self.0.push((hue, map.next_value_seed(Scalar(parse_colour))?));
        }
        Ok(self)
    }
}

fn parse_hue(name: &str) -> Result<Hue, String> {
    let found = HUES.iter().find(|(known, _)| known.eq_ignore_ascii_case(&name.replace('_', "-")));
    let known = || HUES.iter().map(|(name, _)| *name);
    found.map(|(_, hue)| *hue).ok_or_else(|| unknown("colour name", name, known()))
}

fn parse_colour(text: &str) -> Result<Color, String> {
    match text {
        "" => Err("a colour is missing; YAML needs quotes around \"#rrggbb\"".to_owned()),
        _ if text.eq_ignore_ascii_case("default") => Ok(Color::Reset),
        _ => text.parse().map_err(|_| {
            format!("unknown colour {text:?}; use \"#rrggbb\", 0 to 255, a name such as bright-red, or default")
        }),
    }
}
