//! The flags that name a language model.

use clap::{Args, value_parser};
use url::Url;

use super::rules::settings;
use crate::deadline::limit;
use crate::error::Result;
use crate::model::{Choice, Model, Provider, Variables, base_url};
use crate::security::Mask;

/// The heading of these flags in `--help`.
const MODEL: &str = "Model";

settings! {
    /// The model flags as given.
    #[derive(Clone, Debug, Args)]
    #[group(skip)]
    pub struct ModelOptions {
        /// The protocol of the model that `analyze` and `agent` ask [default: the one whose key is
        /// set]
        #[arg(long, value_name = "NAME", help_heading = MODEL)]
        provider: Option<Provider>
            => { scope: PerCall, found_file: Never, guardrail: Unrelated, sensitivity: Public },

        /// The model, as its provider names it. The key is ANTHROPIC_API_KEY or OPENAI_API_KEY
        #[arg(long, value_name = "NAME", help_heading = MODEL)]
        model: Option<String>
            => { scope: PerCall, found_file: Never, guardrail: Unrelated, sensitivity: Public },

        /// The base URL of the model's server. It ends in /v1 for openai, but not for anthropic
        #[arg(long, value_name = "URL", value_parser = base_url, help_heading = MODEL)]
        model_url: Option<Url>
            => { scope: PerCall, found_file: Never, guardrail: Bypasses, sensitivity: UrlQuery },

        /// The most tokens in one reply [default: 8192 for anthropic, the server's own for openai]
        #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
        #[arg(help_heading = MODEL)]
        model_max_tokens: Option<u32>
            => { scope: PerCall, found_file: Never, guardrail: Unrelated, sensitivity: Public },

        /// The time limit for each reply, including retries. 0 is no limit
        #[arg(long, value_name = "MS", default_value_t = 300_000, help_heading = MODEL)]
        model_timeout: u64
            => { scope: PerCall, found_file: Never, guardrail: Unrelated, sensitivity: Public },

        /// The caller's API keys and base URLs, when the caller is another process, as in a
        /// session. With `None`, they are read from this process's environment.
        #[arg(skip)]
        pub variables: Option<Variables> => not_a_flag,
    }
}

impl ModelOptions {
    /// Returns the model, or an error that names the missing setting. The API keys are added to
    /// `mask`, which is also applied to everything that is sent to the model.
    pub fn resolve(&self, mask: &Mask) -> Result<Model> {
        let Self {
            provider,
            model,
            model_url,
            model_max_tokens,
            model_timeout,
            variables,
        } = self.clone();
        let choice = Choice {
            provider,
            name: model,
            base_url: model_url,
            max_tokens: model_max_tokens,
            timeout: limit(model_timeout),
            variables: variables.unwrap_or_else(Variables::of_this_process),
        };
        choice.resolve(mask)
    }
}
