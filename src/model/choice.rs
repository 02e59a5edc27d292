//! Works out which model to ask, at which URL and with which API key, from the user's settings
//! and the environment variables that the providers' SDKs read.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use url::Url;

use super::anthropic::{self, Anthropic};
use super::client::Model;
use super::errors::failure;
use super::openai::OpenAi;
use super::protocol::Protocol;
use super::responses::Responses;
use crate::error::{Error, Result};
use crate::security::Mask;

/// The one key that is sent as `x-api-key`. Every other key is sent as a bearer token.
const ANTHROPIC_API_KEY: &str = "ANTHROPIC_API_KEY";

/// What the user has said about the model. `resolve` fills in the rest.
pub struct Choice {
    pub provider: Option<Provider>,
    pub name: Option<String>,
    pub base_url: Option<Url>,
    pub max_tokens: Option<u32>,
    /// The limit on one reply, with its retries.
    pub timeout: Duration,
    pub variables: Variables,
}

/// Whose API the model's server speaks.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Provider {
    Anthropic,
    Openai,
    OpenaiResponses,
}

impl Provider {
    /// The providers that have variables of their own.
    const ALL: [Self; 2] = [Self::Anthropic, Self::Openai];

    /// Returns the variables that may hold the API key. The first that is set is used.
    fn key_variables(self) -> &'static [&'static str] {
        match self {
            Self::Anthropic => &[ANTHROPIC_API_KEY, "ANTHROPIC_AUTH_TOKEN"],
            Self::Openai | Self::OpenaiResponses => &["OPENAI_API_KEY"],
        }
    }

    fn base_url_variable(self) -> &'static str {
        match self {
            Self::Anthropic => "ANTHROPIC_BASE_URL",
            Self::Openai | Self::OpenaiResponses => "OPENAI_BASE_URL",
        }
    }

    fn default_base_url(self) -> &'static str {
        match self {
            Self::Anthropic => "https://api.anthropic.com",
            Self::Openai | Self::OpenaiResponses => "https://api.openai.com/v1",
        }
    }

    fn protocol(self) -> &'static dyn Protocol {
        match self {
            Self::Anthropic => &Anthropic,
            Self::Openai => &OpenAi,
            Self::OpenaiResponses => &Responses,
        }
    }
}

/// The environment variables that hold the providers' API keys and base URLs.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Variables(BTreeMap<String, String>);

/// Shows only the names, since the values are credentials.
impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.keys()).finish()
    }
}

impl Variables {
    /// Reads them from the environment. A blank variable counts as not set.
    pub fn of_this_process() -> Self {
        let mut variables = BTreeMap::new();
        for provider in Provider::ALL {
            let key_variables = provider.key_variables().iter().copied();
            for name in key_variables.chain([provider.base_url_variable()]) {
                let value = std::env::var(name).unwrap_or_default();
                if !value.trim().is_empty() {
                    variables.insert(name.into(), value.trim().into());
                }
            }
        }
        Self(variables)
    }

    /// Returns each of the provider's API keys that is set, after the name of its variable.
    fn keys(&self, provider: Provider) -> impl Iterator<Item = (&'static str, &String)> {
        provider
            .key_variables()
            .iter()
            .filter_map(|name| Some((*name, self.0.get(*name)?)))
    }
}

/// Parses a base URL: HTTP or HTTPS, with no credentials in it.
pub fn base_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text)
        .ok()
        .filter(|url| ["http", "https"].contains(&url.scheme()))
        .ok_or("expected a URL that starts with http:// or https://")?;
    if url.username().is_empty() && url.password().is_none() {
        Ok(url)
    } else {
        Err("the URL cannot contain a user or password")
    }
}

impl Choice {
    /// Returns the model, or an error that names the missing setting. The API keys are added to
    /// `mask`, which is also applied to everything that is sent to the model.
    pub fn resolve(&self, mask: &Mask) -> Result<Model> {
        for provider in Provider::ALL {
            for (_, key) in self.variables.keys(provider) {
                mask.add_password(key);
            }
        }
        let Some(name) = self.name.clone().filter(|name| !name.trim().is_empty()) else {
            return Err(
                failure("no model is named: give --model, or set BROWSE_MODEL")
                    .hint("Its key goes in ANTHROPIC_API_KEY or OPENAI_API_KEY."),
            );
        };
        let provider = match self.provider {
            Some(provider) => provider,
            None => self.infer_provider()?,
        };
        Ok(Model {
            protocol: provider.protocol(),
            name,
            headers: self.headers(provider)?,
            base_url: self.resolve_base_url(provider)?,
            max_tokens: self.max_tokens,
            timeout: self.timeout,
            mask: mask.clone(),
        })
    }

    /// Returns the one provider whose key is set. Nothing is inferred when `--model-url` is given,
    /// since a wrong guess would send one provider's key to another's server.
    fn infer_provider(&self) -> Result<Provider> {
        let with_keys: Vec<_> = Provider::ALL
            .into_iter()
            .filter(|provider| self.variables.keys(*provider).next().is_some())
            .collect();
        let hint = "Give --provider anthropic or --provider openai, or set BROWSE_PROVIDER.";
        match with_keys[..] {
            [] => Err(no_key("ANTHROPIC_API_KEY or OPENAI_API_KEY")),
            _ if self.base_url.is_some() => Err(failure("--model-url needs --provider").hint(hint)),
            [only] => Ok(only),
            _ => Err(
                failure("keys are set for both providers, so --provider has to choose one")
                    .hint(hint),
            ),
        }
    }

    /// Returns the headers of every request: the API key, and the API version if one is needed.
    fn headers(&self, provider: Provider) -> Result<Vec<(&'static str, String)>> {
        let Some((variable, key)) = self.variables.keys(provider).next() else {
            return Err(no_key(provider.key_variables()[0]));
        };
        if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(failure(format!(
                "{variable} contains a space or another character that is not valid in a key"
            ))
            .hint("Copy the key again."));
        }
        let mut headers = vec![match variable {
            ANTHROPIC_API_KEY => ("x-api-key", key.clone()),
            _ => ("authorization", format!("Bearer {key}")),
        }];
        if provider == Provider::Anthropic {
            headers.push(("anthropic-version", anthropic::VERSION.into()));
        }
        Ok(headers)
    }

    /// Returns `--model-url`, or else the provider's variable, or else the provider's own server.
    fn resolve_base_url(&self, provider: Provider) -> Result<Url> {
        let url = match &self.base_url {
            Some(url) => url.clone(),
            None => {
                let variable = provider.base_url_variable();
                let text = self.variables.0.get(variable).map(String::as_str);
                base_url(text.unwrap_or(provider.default_base_url())).map_err(|cause| {
                    failure(format!("{variable}: {cause}")).hint("Correct it, or give --model-url.")
                })?
            }
        };
        Ok(url)
    }
}

fn no_key(variables: &str) -> Error {
    failure(format!("there is no key: set {variables}"))
        .hint("For a server that needs no key, any value will do.")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(
        provider: Option<Provider>,
        url: Option<&str>,
        variables: &[(&str, &str)],
    ) -> Result<Model> {
        let variables = variables
            .iter()
            .map(|(name, value)| ((*name).into(), (*value).into()));
        let choice = Choice {
            provider,
            name: Some("m".into()),
            base_url: url.map(|url| base_url(url).unwrap()),
            max_tokens: None,
            timeout: Duration::MAX,
            variables: Variables(variables.collect()),
        };
        choice.resolve(&Mask::default())
    }

    #[test]
    fn the_endpoint_is_where_the_providers_sdk_would_go() {
        let anthropic = ("ANTHROPIC_AUTH_TOKEN", "k");
        let openai = ("OPENAI_API_KEY", "k");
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
            let model = model.unwrap();
            assert_eq!(model.endpoint(model.protocol.path()).as_str(), endpoint);
        }
        assert!(
            resolve(None, None, &[anthropic, openai])
                .is_err_and(|error| error.message.contains("--provider"))
        );
    }
}
