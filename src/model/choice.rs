//! The settings that name a model, and the variables that hold its key.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use url::Url;

use super::anthropic;
use super::anthropic::Anthropic;
use super::client::Model;
use super::errors::failure;
use super::openai::OpenAi;
use crate::deadline::limit;
use crate::error::Result;
use crate::security::Mask;

#[derive(Clone, Debug, clap::Args)]
pub struct Choice {
    /// The protocol of the model that `analyze` and `agent` ask [default: the one whose key is set]
    #[arg(long, value_name = "NAME", help_heading = "Model")]
    provider: Option<Provider>,
    /// The model, as its provider names it. The key is ANTHROPIC_API_KEY or OPENAI_API_KEY
    #[arg(long, value_name = "NAME", help_heading = "Model")]
    model: Option<String>,
    /// The base URL, as the maker's SDK takes it: with /v1 for openai, without for anthropic
    #[arg(long, value_name = "URL", value_parser = base_url, help_heading = "Model")]
    model_url: Option<Url>,
    /// The longest reply [default: 8192 for anthropic, the server's own for openai]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Model")]
    model_max_tokens: Option<u32>,
    /// The limit on each reply, with its retries. 0 is none
    #[arg(
        long,
        value_name = "MS",
        default_value_t = 300_000,
        help_heading = "Model"
    )]
    model_timeout: u64,
    /// The caller's, where the caller is another process.
    #[arg(skip)]
    pub variables: Option<Variables>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Provider {
    Anthropic,
    Openai,
}

const PROVIDERS: [Provider; 2] = [Provider::Anthropic, Provider::Openai];

impl Provider {
    /// The first that is set counts.
    fn key_variables(self) -> &'static [&'static str] {
        match self {
            Self::Anthropic => &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
            Self::Openai => &["OPENAI_API_KEY"],
        }
    }

    /// The variable that holds the base URL, and the maker's own.
    fn base(self) -> (&'static str, &'static str) {
        match self {
            Self::Anthropic => ("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
            Self::Openai => ("OPENAI_BASE_URL", "https://api.openai.com/v1"),
        }
    }
}

/// The environment variables that the makers' SDKs read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Variables(BTreeMap<String, String>);

impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.keys()).finish()
    }
}

impl Variables {
    pub fn of_this_process() -> Self {
        let names = PROVIDERS.into_iter().flat_map(|provider| {
            provider
                .key_variables()
                .iter()
                .copied()
                .chain([provider.base().0])
        });
        let read =
            |name: &str| Some((name.to_owned(), std::env::var(name).ok()?.trim().to_owned()));
        Self(
            names
                .filter_map(read)
                .filter(|(_, value)| !value.is_empty())
                .collect(),
        )
    }

    fn keys(&self, provider: Provider) -> impl Iterator<Item = (&'static str, &String)> {
        provider
            .key_variables()
            .iter()
            .filter_map(|name| Some((*name, self.0.get(*name)?)))
    }
}

fn base_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text)
        .ok()
        .filter(|url| ["http", "https"].contains(&url.scheme()));
    let url = url.ok_or("expected a URL that starts with http:// or https://")?;
    if url.username().is_empty() && url.password().is_none() {
        Ok(url)
    } else {
        Err("it takes no user or password")
    }
}

impl Choice {
    /// The model, or the setting that is missing. `mask` hides the keys from now on, and holds for all that is sent.
    pub fn resolve(&self, mask: &Mask) -> Result<Model> {
        let variables = self
            .variables
            .clone()
            .unwrap_or_else(Variables::of_this_process);
        PROVIDERS
            .into_iter()
            .flat_map(|provider| variables.keys(provider))
            .for_each(|(_, key)| mask.add_password(key));
        let name = self.model.clone().filter(|name| !name.trim().is_empty());
        let name = name.ok_or_else(|| {
            failure("no model is named: give --model, or set BROWSE_MODEL")
                .hint("Its key goes in ANTHROPIC_API_KEY or OPENAI_API_KEY.")
        })?;
        let provider = self
            .provider
            .map_or_else(|| self.implied_provider(&variables), Ok)?;
        let (variable, key) = variables.keys(provider).next().ok_or_else(|| {
            failure(format!(
                "there is no key: set {}",
                provider.key_variables()[0]
            ))
            .hint("For a server that needs no key, any value will do.")
        })?;
        if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(
                failure(format!("{variable} has a character that no key has"))
                    .hint("Copy the key again."),
            );
        }
        let mut headers = vec![match variable {
            "ANTHROPIC_API_KEY" => ("x-api-key", key.clone()),
            _ => ("authorization", format!("Bearer {key}")),
        }];
        let (base_variable, usual) = provider.base();
        let implied = || base_url(variables.0.get(base_variable).map_or(usual, String::as_str));
        let mut endpoint = self
            .model_url
            .clone()
            .map_or_else(implied, Ok)
            .map_err(|fault| {
                failure(format!("{base_variable}: {fault}"))
                    .hint("Correct it, or give --model-url.")
            })?;
        let (protocol, path): (&'static dyn super::protocol::Protocol, _) = match provider {
            Provider::Anthropic => (&Anthropic, "v1/messages"),
            Provider::Openai => (&OpenAi, "chat/completions"),
        };
        headers.extend(
            (provider == Provider::Anthropic)
                .then(|| ("anthropic-version", anthropic::VERSION.into())),
        );
        endpoint.set_path(&format!("{}/{path}", endpoint.path().trim_end_matches('/')));
        let (max_tokens, timeout) = (self.model_max_tokens, limit(self.model_timeout));
        Ok(Model {
            protocol,
            name,
            endpoint,
            headers,
            max_tokens,
            timeout,
            mask: mask.clone(),
        })
    }

    /// With a URL nothing is guessed, since a wrong guess would give one maker's key to another's server.
    fn implied_provider(&self, variables: &Variables) -> Result<Provider> {
        let keyed: Vec<_> = PROVIDERS
            .into_iter()
            .filter(|provider| variables.keys(*provider).next().is_some())
            .collect();
        let hint = "Give --provider anthropic or --provider openai, or set BROWSE_PROVIDER.";
        match keyed[..] {
            [] => Err(
                failure("there is no key: set ANTHROPIC_API_KEY or OPENAI_API_KEY")
                    .hint("For a server that needs no key, any value will do."),
            ),
            _ if self.model_url.is_some() => {
                Err(failure("--model-url needs --provider").hint(hint))
            }
            [only] => Ok(only),
            _ => Err(failure("both providers have a key, so --provider has to choose").hint(hint)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(
        provider: Option<Provider>,
        url: Option<&str>,
        set: &[(&str, &str)],
    ) -> Result<Model> {
        let variables = Some(Variables(
            set.iter()
                .map(|(name, value)| ((*name).into(), (*value).into()))
                .collect(),
        ));
        let model_url = url.map(|url| base_url(url).unwrap());
        Choice {
            provider,
            model: Some("m".into()),
            model_url,
            model_max_tokens: None,
            model_timeout: 0,
            variables,
        }
        .resolve(&Mask::default())
    }

    #[test]
    fn the_endpoint_is_where_the_makers_sdk_would_go() {
        let (anthropic, openai) = (("ANTHROPIC_AUTH_TOKEN", "k"), ("OPENAI_API_KEY", "k"));
        let cases = [
            (
                resolve(None, None, &[anthropic]),
                "https://api.anthropic.com/v1/messages",
            ),
            (
                resolve(None, None, &[openai]),
                "https://api.openai.com/v1/chat/completions",
            ),
            (
                resolve(
                    None,
                    None,
                    &[anthropic, ("ANTHROPIC_BASE_URL", "http://a.test/x/")],
                ),
                "http://a.test/x/v1/messages",
            ),
            (
                resolve(
                    Some(Provider::Openai),
                    Some("http://b.test/v1?v=2"),
                    &[openai, ("OPENAI_BASE_URL", "http://a.test")],
                ),
                "http://b.test/v1/chat/completions?v=2",
            ),
        ];
        for (model, endpoint) in cases {
            assert_eq!(model.unwrap().endpoint.as_str(), endpoint);
        }
        assert!(
            resolve(None, None, &[anthropic, openai])
                .is_err_and(|error| error.message.contains("--provider"))
        );
    }
}
