//! Tokens, roles and limits, on a loopback port.

mod door;
mod fields;
mod limits;
mod list;
mod matrix;

use depthgate::api::Tcp;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;

use super::*;

#[derive(Clone)]
struct Bearer(Option<String>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(token) = &self.0 {
            let value = format!("Bearer {token}").parse().unwrap();
            request.metadata_mut().insert("authorization", value);
        }
        Ok(request)
    }
}

type Line = InterceptedService<Channel, Bearer>;

struct Site {
    local: Served,
    url: String,
}

/// A token's id, and a connection of its own.
struct Holder {
    id: String,
    line: Line,
}

impl Holder {
    fn client(&self) -> DepthgateClient<Line> {
        DepthgateClient::new(self.line.clone())
    }

    async fn enrol(&self, who: Enrollee, captures: Vec<Capture>) -> Result<EnrollResponse, Status> {
        let enrollee = Some(who);
        let reply = self
            .client()
            .enroll(EnrollRequest { enrollee, captures })
            .await;
        Ok(reply?.into_inner())
    }

    async fn identify(&self, gallery: &str, capture: &Capture) -> Result<Answer, Status> {
        let request = IdentifyRequest {
            capture: Some(capture.clone()),
            gallery: gallery.into(),
            top: 0,
        };
        Ok(self.client().identify(request).await?.into_inner())
    }

    async fn status(&self) -> Result<StatusResponse, Status> {
        Ok(self.client().status(StatusRequest {}).await?.into_inner())
    }
}

impl Site {
    async fn new(source: SourceSpec) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let engine = open(dir.path(), source);
        let tcp = Tcp::bind(([127, 0, 0, 1], 0).into(), None).await.unwrap();
        let url = tcp.url();
        let socket = Socket::bind(&engine).unwrap().with_tcp(Some(tcp));
        let stop = CancellationToken::new();
        let stopped = stop.clone().cancelled_owned();
        let local = Served {
            server: tokio::spawn(api::serve(engine.clone(), socket, stopped, PATIENCE)),
            channel: connect(dir.path()).await,
            engine,
            stop,
            dir,
        };
        Self { local, url }
    }

    fn holding(&self, token: Option<String>) -> Holder {
        let channel = Endpoint::from_shared(self.url.clone())
            .unwrap()
            .connect_lazy();
        Holder {
            id: String::new(),
            line: InterceptedService::new(channel, Bearer(token)),
        }
    }

    async fn make(&self, role: Role, galleries: &[&str], scores: bool) -> CreateTokenResponse {
        let request = CreateTokenRequest {
            name: "a test".into(),
            role: role.into(),
            galleries: galleries.iter().map(|&name| name.into()).collect(),
            scores,
        };
        self.local
            .client()
            .create_token(request)
            .await
            .unwrap()
            .into_inner()
    }

    async fn token(&self, role: Role, galleries: &[&str]) -> Holder {
        let made = self.make(role, galleries, false).await;
        Holder {
            id: made.token.unwrap().id,
            ..self.holding(Some(made.secret))
        }
    }

    async fn revoke(&self, holder: &Holder) {
        let id = holder.id.clone();
        self.local
            .client()
            .revoke_token(RevokeTokenRequest { id })
            .await
            .unwrap();
    }

    async fn enrol(&self, person: &str, galleries: &[&str], seed: u64) {
        let reply = self
            .local
            .enrol(who(person, galleries), vec![face(seed, 0)])
            .await;
        assert_eq!(reply.unwrap().outcome(), Outcome::Enrolled);
    }
}
