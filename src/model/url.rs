//! The address of a web server's page.

use std::str::FromStr;

use derive_more::Display;
use http::Uri;

/// A URL that starts with `http://`.
#[derive(Clone, Debug, Display)]
pub struct HttpUrl(Uri);

super::json_string!(HttpUrl);

impl HttpUrl {
    /// The host's name or address, without the brackets of an IPv6 address.
    pub fn host(&self) -> &str {
        self.0.host().unwrap_or_default().trim_matches(['[', ']'])
    }

    pub fn port(&self) -> u16 {
        self.0.port_u16().unwrap_or(80)
    }

    /// The host and the port as they were written, for a request's `Host` header.
    pub fn authority(&self) -> &str {
        self.0.authority().map_or("", |written| written.as_str())
    }

    /// The path and the query, for a request's first line.
    pub fn target(&self) -> String {
        match self.0.query() {
            Some(query) => format!("{}?{query}", self.0.path()),
            None => self.0.path().into(),
        }
    }
}

impl FromStr for HttpUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "a URL has the form http://HOST[:PORT][/PATH]";
        let url = Self(text.parse().map_err(|_| FORM)?);
        let has_port = Some(url.authority()) != url.0.host();
        match url.0.scheme_str() {
            Some("https") => Err("pairmux does not speak https; wait for the port instead"),
            _ if url.authority().contains('@') => Err("the URL may hold no user or password"),
            _ if has_port && url.0.port_u16().is_none_or(|port| port == 0) => {
                Err("a port is a number from 1 to 65535")
            }
            Some("http") if !url.host().is_empty() => Ok(url),
            _ => Err(FORM),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_gives_the_parts_of_a_request() {
        for (text, parts) in [
            ("http://localhost", "localhost 80 localhost /"),
            ("http://[::1]:8080/a?b=c#d", "::1 8080 [::1]:8080 /a?b=c"),
            ("HTTP://127.0.0.1:1?q", "127.0.0.1 1 127.0.0.1:1 /?q"),
        ] {
            let url: HttpUrl = text.parse().unwrap();
            let (host, port) = (url.host(), url.port());
            let got = format!("{host} {port} {} {}", url.authority(), url.target());
            assert_eq!(got, parts);
        }
    }

    #[test]
    fn what_cannot_be_requested_is_refused() {
        for text in [
            "",
            "localhost:3000",
            "/health",
            "http://",
            "http://:80",
            "https://localhost",
            "ftp://localhost",
            "http://me:secret@localhost",
            "http://localhost:0",
            "http://localhost:65536",
            "http://localhost:web",
            "http://localhost/a b",
            "http://localhost/\r\nHeader: x",
        ] {
            assert!(text.parse::<HttpUrl>().is_err(), "{text}");
        }
    }
}
