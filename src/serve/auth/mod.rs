//! Who may call a route: the `token`, `jwt` and `firebase` providers.

mod keys;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, AlgorithmFamily, Validation};
use keys::Keys;
use ring::digest::{SHA256, digest};
use serde::Deserialize;
use serde_json::{Value, json};

use super::config::typed;
use crate::error::{Error, Result, unknown};

const NAMES: [&str; 3] = ["token", "jwt", "firebase"];

const FIREBASE_CERTIFICATES: &str =
    "https://www.googleapis.com/robot/v1/metadata/x509/securetoken@system.gserviceaccount.com";

const SHORTEST_TOKEN: usize = 16;

/// Seconds by which the issuer's clock may differ from ours.
const LEEWAY: u64 = 5;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Token {
    env: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Jwt {
    jwks_url: Option<String>,
    jwks_file: Option<PathBuf>,
    issuer: String,
    audience: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Firebase {
    project_id: String,
    certificates_url: Option<String>,
}

pub enum Provider {
    /// Digests, so that the time a comparison takes says nothing of a token.
    Static(Vec<Vec<u8>>),
    Signed(Issuer),
}

pub struct Issuer {
    keys: Keys,
    name: String,
    audience: String,
    is_firebase: bool,
}

/// Neither reason quotes the token.
pub enum Denial {
    Token(String),
    /// The keys could not be had, so the token may be good.
    Keys,
}

#[derive(Default)]
pub struct Providers(Vec<(String, Arc<Provider>)>);

impl Providers {
    pub fn read(json: &Value, folder: &Path) -> Result<Self> {
        let read = |(name, json): (&String, &Value)| {
            let provider = match name.as_str() {
                "token" => typed(json).and_then(|token| Provider::token(&token)),
                "jwt" => typed(json).and_then(|jwt| Provider::jwt(jwt, folder)),
                "firebase" => typed(json).and_then(Provider::firebase),
                _ => return Err(unknown("provider", name, NAMES)),
            };
            Ok((
                name.clone(),
                Arc::new(provider.map_err(|error| error.context(name))?),
            ))
        };
        let providers = json
            .as_object()
            .ok_or_else(|| Error::invalid("expected a JSON object"))?;
        providers.iter().map(read).collect::<Result<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The one of this name, or else the only one.
    pub fn choose(&self, name: Option<&str>) -> Result<Arc<Provider>> {
        match (name, &self.0[..]) {
            (None, [(_, only)]) => Ok(only.clone()),
            (None, []) => Err(Error::invalid(
                "it requires auth, and \"auth\" configures no provider",
            )),
            (None, _) => Err(Error::invalid(
                "several providers are configured, so it needs an \"authProvider\"",
            )),
            (Some(name), _) if !NAMES.contains(&name) => Err(unknown("authProvider", name, NAMES)),
            (Some(name), all) => all
                .iter()
                .find_map(|(own, provider)| (own == name).then(|| provider.clone()))
                .ok_or_else(|| {
                    Error::invalid(format!(
                        "it needs the provider {name:?}, which \"auth\" does not configure"
                    ))
                }),
        }
    }
}

fn fingerprint(token: &str) -> Vec<u8> {
    digest(&SHA256, token.as_bytes()).as_ref().into()
}

impl Provider {
    fn token(Token { env }: &Token) -> Result<Self> {
        // It may be the token itself, written in the wrong place.
        let is_name = env
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
        let name = if is_name { env } else { "that \"env\" names" };
        let text = std::env::var(env).unwrap_or_default();
        let tokens: Vec<_> = text
            .split([',', ' ', '\n', '\r'])
            .filter(|token| !token.is_empty())
            .collect();
        let fault = match tokens.iter().map(|token| token.len()).min() {
            None => "is not set".into(),
            Some(..SHORTEST_TOKEN) => {
                format!("has a token of fewer than {SHORTEST_TOKEN} characters")
            }
            Some(_) => return Ok(Self::Static(tokens.into_iter().map(fingerprint).collect())),
        };
        Err(
            Error::invalid(format!("the environment variable {name} {fault}"))
                .hint("`openssl rand -hex 24` makes a token."),
        )
    }

    fn jwt(jwt: Jwt, folder: &Path) -> Result<Self> {
        let keys = match (jwt.jwks_url, jwt.jwks_file) {
            (Some(url), None) => Keys::at(&url, keys::from_jwks)?,
            (None, Some(file)) => Keys::in_file(&folder.join(file))?,
            _ => return Err(Error::invalid("give either \"jwksUrl\" or \"jwksFile\"")),
        };
        if jwt.issuer.is_empty() || jwt.audience.is_empty() {
            return Err(Error::invalid(
                "\"issuer\" and \"audience\" cannot be empty",
            ));
        }
        Ok(Self::Signed(Issuer {
            keys,
            name: jwt.issuer,
            audience: jwt.audience,
            is_firebase: false,
        }))
    }

    fn firebase(
        Firebase {
            project_id,
            certificates_url,
        }: Firebase,
    ) -> Result<Self> {
        if project_id.is_empty() {
            return Err(Error::invalid("\"projectId\" cannot be empty"));
        }
        let keys = Keys::at(
            certificates_url.as_deref().unwrap_or(FIREBASE_CERTIFICATES),
            keys::from_certificates,
        )?;
        let name = format!("https://securetoken.google.com/{project_id}");
        Ok(Self::Signed(Issuer {
            keys,
            name,
            audience: project_id,
            is_firebase: true,
        }))
    }

    /// Gives the token's claims.
    pub async fn verify(&self, token: &str) -> Result<Value, Denial> {
        match self {
            Self::Static(known) if known.contains(&fingerprint(token)) => Ok(json!({})),
            Self::Static(_) => Err(denied("is not known")),
            Self::Signed(issuer) => issuer.verify(token).await,
        }
    }
}

fn denied(fault: &str) -> Denial {
    Denial::Token(format!("the token {fault}"))
}

impl Issuer {
    async fn verify(&self, token: &str) -> Result<Value, Denial> {
        let header =
            jsonwebtoken::decode_header(token).map_err(|_| denied("is not a signed JWT"))?;
        // With a shared-secret algorithm, anyone could sign with the public key.
        if header.alg.family() == AlgorithmFamily::Hmac
            || (self.is_firebase && header.alg != Algorithm::RS256)
        {
            return Err(denied("is signed with an algorithm that is not accepted"));
        }
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.name]);
        validation.set_audience(&[&self.audience]);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        (validation.leeway, validation.validate_nbf) = (LEEWAY, true);

        let keys = self
            .keys
            .named(header.kid.as_deref())
            .await
            .ok_or(Denial::Keys)?;
        let mut denial = denied("is not signed with a key of the issuer");
        for key in keys.iter().filter(|key| key.suits(header.alg)) {
            match jsonwebtoken::decode::<Value>(token, &key.key, &validation)
                .map_err(|error| error.into_kind())
            {
                Ok(decoded) if self.is_firebase => {
                    return check_firebase(&decoded.claims).map(|()| decoded.claims);
                }
                Ok(decoded) => return Ok(decoded.claims),
                Err(ErrorKind::ExpiredSignature) => return Err(denied("has expired")),
                Err(ErrorKind::ImmatureSignature) => return Err(denied("is not valid yet")),
                Err(ErrorKind::InvalidAudience) => return Err(denied("is for another audience")),
                Err(ErrorKind::InvalidIssuer) => return Err(denied("is from another issuer")),
                Err(ErrorKind::MissingRequiredClaim(claim)) => {
                    return Err(denied(&format!("has no {claim} claim")));
                }
                Err(ErrorKind::InvalidSignature) => denial = denied("has a wrong signature"),
                Err(_) => denial = denied("is malformed"),
            }
        }
        Err(denial)
    }
}

/// What Firebase asks of an ID token beyond any JWT.
fn check_firebase(claims: &Value) -> Result<(), Denial> {
    if !claims["sub"]
        .as_str()
        .is_some_and(|user| (1..=128).contains(&user.chars().count()))
    {
        return Err(denied("names no user"));
    }
    let latest = jsonwebtoken::get_current_timestamp() + LEEWAY;
    match ["iat", "auth_time"]
        .iter()
        .find(|claim| claims[claim].as_u64().is_none_or(|time| time > latest))
    {
        Some(claim) => Err(denied(&format!("has no {claim} in the past"))),
        None => Ok(()),
    }
}
