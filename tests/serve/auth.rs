//! Token, JWT and Firebase authentication, against a mock issuer.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp};
use serde_json::{Value, json};

use super::node::{Answer, Node, TOKEN, configure, queued, route, until, with};
use crate::support::{Reply, World};

struct Signer {
    id: &'static str,
    key: EncodingKey,
    certificate: String,
}

impl Signer {
    fn new(world: &World, id: &'static str) -> Self {
        let args = "req -x509 -newkey rsa:2048 -nodes -subj /CN=issuer -keyout key.pem -out certificate.pem";
        assert!(
            world
                .program("openssl")
                .args(args.split(' '))
                .output()
                .unwrap()
                .status
                .success()
        );
        Self {
            id,
            key: EncodingKey::from_rsa_pem(world.read("key.pem").as_bytes()).unwrap(),
            certificate: world.read("certificate.pem"),
        }
    }

    fn jwks(&self) -> String {
        json!({"keys": [with(json!(Jwk::from_encoding_key(&self.key, Algorithm::RS256).unwrap()), json!({"kid": self.id}))]})
            .to_string()
    }

    fn header(&self, algorithm: Algorithm) -> Header {
        let mut header = Header::new(algorithm);
        header.kid = Some(self.id.into());
        header
    }

    fn sign(&self, claims: &Value) -> String {
        jsonwebtoken::encode(&self.header(Algorithm::RS256), claims, &self.key).unwrap()
    }
}

const ISSUER: &str = "https://securetoken.google.com/shop";

fn claims() -> Value {
    let now = get_current_timestamp();
    json!({"iss": ISSUER, "aud": "shop", "sub": "ann", "iat": now - 100, "auth_time": now - 100, "exp": now + 3600})
}

fn call(node: &Node, path: &str, token: &str) -> Answer {
    node.send(
        "POST",
        path,
        &[("Authorization", &format!("Bearer {token}"))],
        r#"{"url": "about:blank"}"#,
    )
}

#[test]
fn only_a_good_token_starts_a_job() {
    let world = World::new("");
    let (issuer, forger) = (Signer::new(&world, "one"), Signer::new(&world, "one"));
    let cached = |body: String| {
        Reply::of("application/json", body).header("Cache-Control", "public, max-age=3600")
    };
    world.site.route("/jwks", cached(issuer.jwks()));
    world.site.route(
        "/certificates",
        cached(json!({"one": issuer.certificate}).to_string()),
    );
    let auth = json!({
        "token": {"env": "API_TOKEN"},
        "jwt": {"jwksUrl": world.site.url("/jwks"), "issuer": ISSUER, "audience": "shop"},
        "firebase": {"projectId": "shop", "certificatesUrl": world.site.url("/certificates")},
    });
    let guarded = |name| {
        with(
            queued(route(&format!("/{name}"), "visit")),
            json!({"requireAuth": true, "authProvider": name}),
        )
    };
    configure(
        &world,
        json!({"auth": auth, "routes": (["token", "jwt", "firebase"].map(guarded))}),
    );
    let node = Node::start(&world, &["--concurrency", "0"]);

    let (now, good) = (get_current_timestamp(), issuer.sign(&claims()));
    let changed = |more| issuer.sign(&with(claims(), more));
    let without = |claim| {
        issuer.sign(
            &claims()
                .as_object()
                .unwrap()
                .clone()
                .into_iter()
                .filter(|(key, _)| key != claim)
                .collect(),
        )
    };
    let encoded = |json: Value| BASE64_URL_SAFE_NO_PAD.encode(json.to_string());
    let public_as_secret = EncodingKey::from_secret(issuer.certificate.as_bytes()).unwrap();
    let bad = [
        (changed(json!({"exp": now - 30})), "has expired"),
        (changed(json!({"nbf": now + 3000})), "not valid yet"),
        (changed(json!({"aud": "other"})), "another audience"),
        (
            changed(json!({"iss": "https://securetoken.google.com/other"})),
            "another issuer",
        ),
        (without("exp"), "no exp"),
        (without("aud"), "no aud"),
        (forger.sign(&claims()), "wrong signature"),
        (
            format!("{}.", good.rsplit_once('.').unwrap().0),
            "the token",
        ),
        (
            format!(
                "{}.{}.",
                encoded(json!({"alg": "none", "kid": "one"})),
                encoded(claims())
            ),
            "not a signed JWT",
        ),
        (
            jsonwebtoken::encode(
                &issuer.header(Algorithm::HS256),
                &claims(),
                &public_as_secret,
            )
            .unwrap(),
            "algorithm",
        ),
        (TOKEN.into(), "not a signed JWT"),
    ];
    for path in ["/jwt", "/firebase"] {
        for (token, why) in &bad {
            call(&node, path, token).refused(401, why);
        }
        call(&node, path, &good).is(202);
    }
    call(&node, "/firebase", &changed(json!({"sub": ""}))).refused(401, "no user");
    call(&node, "/firebase", &changed(json!({"iat": now + 3000}))).refused(401, "iat");
    call(&node, "/firebase", &without("auth_time")).refused(401, "auth_time");
    call(&node, "/token", &good).refused(401, "not known");
    call(&node, "/token", &TOKEN[1..]).refused(401, "not known");
    call(&node, "/token", TOKEN).is(202);
    let bare = node.post("/token", json!({}));
    assert_eq!(bare.headers["www-authenticate"], "Bearer");
    bare.refused(401, "Authorization");

    assert_eq!(node.get("/health").is(200)["queued"], 3);
    assert_eq!(
        world.site.requests().len(),
        2,
        "each set of keys is fetched once"
    );
    assert!(!node.log().contains(&good) && !node.log().contains(TOKEN));
}

#[test]
fn keys_are_fetched_again_after_an_outage_and_for_a_new_key() {
    let world = World::new("");
    let (old, new) = (Signer::new(&world, "old"), Signer::new(&world, "new"));
    world.site.route("/jwks", Reply::text("").status(500));
    configure(
        &world,
        json!({"auth": {"jwt": {"jwksUrl": world.site.url("/jwks"), "issuer": ISSUER, "audience": "shop"}}}),
    );
    let node = Node::start(&world, &["--concurrency", "0"]);
    call(&node, "/queued", &old.sign(&claims())).refused(503, "keys cannot be fetched");
    for signer in [&old, &new] {
        let token = signer.sign(&claims());
        world
            .site
            .route("/jwks", Reply::of("application/json", signer.jwks()));
        until("the key is taken", || {
            (call(&node, "/queued", &token).status == 202).then_some(())
        });
    }
    call(&node, "/queued", &old.sign(&claims()))
        .refused(401, "not signed with a key of the issuer");
}

#[test]
fn keys_can_be_in_a_file_and_a_claim_can_be_an_input() {
    let world = World::new("");
    let issuer = Signer::new(&world, "one");
    world.write("keys.json", issuer.jwks());
    let action = json!({"type": "workflow", "workflowId": "visit", "input": {"url": world.site.url("/users/{{auth.sub}}")}});
    let auth = json!({"jwt": {"jwksFile": "keys.json", "issuer": ISSUER, "audience": "shop"}});
    configure(
        &world,
        json!({"auth": auth, "routes": [{"path": "/me", "integrations": {"actions": [action]}}]}),
    );
    let node = Node::start(&world, &[]);
    node.post("/me", json!({})).is(401);
    call(&node, "/me", &issuer.sign(&claims())).is(200);
    world.site.request("GET /users/ann ");
}
