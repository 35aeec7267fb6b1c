//! Webhooks, against a receiver that shares no HTTP or signing code with the daemon.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::SocketAddr;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use depthgate::door::webhook::{self, WebhookConfig};
use depthgate::engine::{DoorConfig, PersonUpdate, Terms};
use jiff::Timestamp;
use parking_lot::Mutex;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::sync::watch;

use super::Rig;
use super::peers::{Files, ODD_NAME, outlive, private_address, until};

const KEY: [u8; 32] = [7; 32];

#[derive(Clone, Copy, PartialEq)]
enum Mood {
    Answers(u16),
    /// Reads a denial and never answers it.
    HangsOnDenials,
    /// Its kernel takes connections and their bytes, but it reads none.
    Frozen,
    Stopped,
}

#[derive(Clone)]
pub struct Post {
    target: String,
    signed: bool,
    pub body: Value,
}

pub struct Receiver {
    url: String,
    files: Files,
    mood: watch::Sender<Mood>,
    posts: Arc<Mutex<Vec<Post>>>,
}

/// HMAC, from RFC 2104.
fn signature(content: &[u8]) -> String {
    let pad = |with: u8| -> Vec<u8> { (0..64).map(|i| KEY.get(i).unwrap_or(&0) ^ with).collect() };
    let inner = Sha256::digest([&pad(0x36), content].concat());
    let outer = Sha256::digest([&pad(0x5c), &inner[..]].concat());
    format!("v1,{}", BASE64_STANDARD.encode(outer))
}

fn answer(stream: impl Read + Write, mood: Mood, posts: &Mutex<Vec<Post>>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    let lines = (&mut stream).lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let Some(target) = head.first().and_then(|line| line.strip_prefix("POST ")) else {
        return (stream.get_mut()).write_all(b"HTTP/1.1 501 No\r\ncontent-length: 0\r\n\r\n");
    };
    let headers: HashMap<_, _> = head
        .iter()
        .filter_map(|line| line.split_once(": "))
        .collect();
    let mut bytes = vec![0; headers["content-length"].parse().unwrap()];
    stream.read_exact(&mut bytes)?;
    let body: Value = serde_json::from_slice(&bytes).unwrap();
    let (id, sent) = (headers["webhook-id"], headers["webhook-timestamp"]);
    let content = [format!("{id}.{sent}.").as_bytes(), &bytes].concat();
    let signed = headers["webhook-signature"] == signature(&content)
        && body["id"] == id
        && (0..60).contains(&(Timestamp::now().as_second() - sent.parse::<i64>().unwrap()));
    let hangs = mood == Mood::HangsOnDenials && body["kind"] == "denied";
    posts.lock().push(Post {
        target: target.to_owned(),
        signed,
        body,
    });
    if hangs {
        return stream.read_exact(&mut [0]);
    }
    let status = if let Mood::Answers(status) = mood {
        status
    } else {
        200
    };
    let reply = format!("HTTP/1.1 {status} X\r\nlocation: /moved\r\ncontent-length: 0\r\n\r\n");
    stream.get_mut().write_all(reply.as_bytes())
}

fn server_tls(files: &Files) -> Arc<ServerConfig> {
    let cert = CertificateDer::from_pem_file(files.path("cert.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(files.path("key.pem")).unwrap();
    let builder = ServerConfig::builder_with_provider(depthgate::trust::provider());
    let builder = builder.with_safe_default_protocol_versions().unwrap();
    Arc::new(
        builder
            .with_no_client_auth()
            .with_single_cert(vec![cert], key)
            .unwrap(),
    )
}

async fn listen(
    address: SocketAddr,
    tls: Option<Arc<ServerConfig>>,
    mut moods: watch::Receiver<Mood>,
    posts: Arc<Mutex<Vec<Post>>>,
) {
    while moods.wait_for(|mood| *mood != Mood::Stopped).await.is_ok() {
        let listener = tokio::net::TcpListener::bind(address).await.unwrap();
        loop {
            let mood = *moods.borrow_and_update();
            if mood == Mood::Stopped {
                break;
            }
            let socket = tokio::select! {
                biased;
                changed = moods.changed() => if changed.is_ok() { continue } else { return },
                accepted = listener.accept(), if mood != Mood::Frozen => accepted.unwrap().0,
            };
            let socket = socket.into_std().unwrap();
            socket.set_nonblocking(false).unwrap();
            let (tls, posts) = (tls.clone(), posts.clone());
            std::thread::spawn(
                move || match tls.map(|tls| ServerConnection::new(tls).unwrap()) {
                    Some(tls) => answer(StreamOwned::new(tls, socket), mood, &posts),
                    None => answer(socket, mood, &posts),
                },
            );
        }
    }
}

impl Receiver {
    pub fn start(secure: bool) -> Self {
        let address = private_address();
        let files = Files::new(address);
        files.write(
            "secret",
            &format!("whsec_{}\n", BASE64_STANDARD.encode(KEY)),
        );
        let (mood, moods) = watch::channel(Mood::Answers(204));
        let posts = Arc::default();
        let tls = secure.then(|| server_tls(&files));
        tokio::spawn(listen(address, tls, moods, Arc::clone(&posts)));
        let scheme = if secure { "https" } else { "http" };
        Self {
            url: format!("{scheme}://{address}/door?token=hush"),
            files,
            mood,
            posts,
        }
    }

    /// Starts an output that posts here, with these further settings.
    pub fn hook(&self, rig: &Rig, name: &str, settings: &str) {
        let secret = self.files.path("secret");
        let table = format!("url = '{}'\nsecret_file = {secret:?}\n{settings}", self.url);
        let config: WebhookConfig = toml::from_str(&table).unwrap();
        assert!(!format!("{config:?}").contains("hush"));
        webhook::start(&config, name, &rig.watch).unwrap();
    }

    /// Waits for its `n`th post, which must be signed.
    pub async fn post(&self, n: usize) -> Post {
        let post = until(|| self.posts.lock().get(n).cloned()).await;
        assert!(post.signed);
        assert_eq!(post.target, "/door?token=hush HTTP/1.1");
        post
    }

    fn trust(&self) -> String {
        format!("ca = {:?}", self.files.path("ca.pem"))
    }

    fn turn(&self, mood: Mood) {
        self.mood.send_replace(mood);
    }

    fn ids(&self) -> Vec<String> {
        let id = |post: &Post| post.body["id"].as_str().unwrap().to_owned();
        self.posts.lock().iter().map(id).collect()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_receiver_gets_its_own_signed_posts_whatever_the_others_do() {
    let rig = Rig::start(DoorConfig::default()).await;
    let [secure, impostor] = [true; 2].map(Receiver::start);
    let [choosy, moved, hanging, failing] = [false; 4].map(Receiver::start);
    moved.turn(Mood::Answers(307));
    hanging.turn(Mood::HangsOnDenials);
    failing.turn(Mood::Answers(503));
    secure.hook(&rig, "secure", &secure.trust());
    impostor.hook(&rig, "impostor", &secure.trust());
    choosy.hook(&rig, "choosy", "kinds = ['granted']");
    moved.hook(&rig, "moved", "");
    hanging.hook(&rig, "hanging", "");
    failing.hook(&rig, "failing", "kinds = ['denied']");
    rig.link("secure", |it| it.up).await;

    let denial = rig.visit("stranger").await;
    let body = secure.post(0).await.body;
    assert_eq!(body["reason"], denial.kind.reason());
    assert!(body["kind"] == "denied" && body.get("person").is_none());
    assert_eq!(failing.post(1).await.body, body);
    failing.turn(Mood::Answers(200));

    rig.enrol_the_stranger_oddly().await;
    let grant = rig.arrive("stranger").await;
    let body = secure.post(1).await.body;
    assert!(body["person"] == ODD_NAME && body["expires"].is_string());
    assert_eq!(choosy.post(0).await.body, body);
    rig.link("hanging", |it| it.delivered == 1).await;
    assert!(hanging.ids().contains(&grant.id));
    rig.link("failing", |it| it.up && it.delivered == 1).await;

    rig.link("moved", |it| !it.up && it.dropped == 2).await;
    assert_eq!(moved.ids(), [denial.id.as_str(), &grant.id]);
    let fault = rig.link("impostor", |it| !it.up).await.fault.unwrap();
    assert!(
        fault.contains("certificate") && !fault.contains("hush"),
        "{fault}"
    );
    assert!(impostor.ids().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_receiver_that_comes_back_gets_no_stale_grant() {
    let rig = Rig::start(DoorConfig::default()).await;
    let outages = [
        ("stopped", Receiver::start(false), Mood::Stopped),
        ("frozen", Receiver::start(false), Mood::Frozen),
        ("frozen-tls", Receiver::start(true), Mood::Frozen),
    ];
    for (name, receiver, mood) in &outages {
        let trust = name.ends_with("tls").then(|| receiver.trust());
        receiver.hook(&rig, name, &trust.unwrap_or_default());
        rig.link(name, |it| it.up).await;
        receiver.turn(*mood);
    }
    outlive(&*rig.visit("ada").await).await;
    for (name, ..) in &outages {
        rig.link(name, |it| !it.up && it.dropped == 1).await;
    }

    // This grant is still in date when they come back, but its person's card has changed.
    rig.arrive("bo").await;
    let update = PersonUpdate {
        terms: Terms {
            card: Some(Some("7".parse().unwrap())),
            by_admin: true,
            ..Terms::default()
        },
        ..PersonUpdate::default()
    };
    rig.engine
        .update_person("bo".parse().unwrap(), update)
        .await
        .unwrap();
    for (_, receiver, _) in &outages {
        receiver.turn(Mood::Answers(200));
    }
    rig.leave().await;

    let fresh = rig.arrive("ada").await;
    for (name, receiver, _) in &outages {
        rig.link(name, |it| (it.delivered, it.dropped) == (1, 2))
            .await;
        assert_eq!(receiver.ids(), [fresh.id.as_str()], "{name}");
    }
}
