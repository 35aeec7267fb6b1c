//! The sixteen clients. Each connects, works for a while, and hangs up, over and over.

use std::sync::Arc;
use std::time::Duration;

use depthgate::api::proto::depthgate_client::DepthgateClient;
use depthgate::api::proto::*;
use jiff::Timestamp;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tokio::time::{sleep, timeout};
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Request, Response, Status, Streaming};

use crate::Soak;
use crate::cast::{Part, Who};
use crate::record::{Basis, Naming};

/// No call should come near this.
const LONGEST_CALL: Duration = Duration::from_secs(30);
const CLERKS: usize = 4;

#[derive(Clone, Copy)]
enum Job {
    /// Keeps every [`CLERKS`]th transient's record.
    Clerk,
    Uploader,
    Caller,
    Reader,
    Subscriber,
    Viewer,
}

/// Each job, how many clients have it, their role, and their mean pause in milliseconds.
const JOBS: [(Job, usize, Role, u64); 6] = [
    (Job::Clerk, CLERKS, Role::Admin, 2000),
    (Job::Uploader, 4, Role::Client, 400),
    (Job::Caller, 2, Role::Client, 3000),
    (Job::Reader, 2, Role::Admin, 200),
    (Job::Subscriber, 2, Role::Auditor, 200),
    (Job::Viewer, 2, Role::Enroller, 3000),
];

/// A connection to the daemon.
pub type Line = DepthgateClient<InterceptedService<Channel, Bearer>>;

#[derive(Clone)]
pub struct Bearer(Option<AsciiMetadataValue>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(token) = &self.0 {
            request
                .metadata_mut()
                .insert("authorization", token.clone());
        }
        Ok(request)
    }
}

pub async fn connect(url: &str, token: Option<&str>) -> anyhow::Result<Line> {
    let endpoint = Endpoint::from_shared(url.to_owned())?.timeout(LONGEST_CALL);
    let header = token.map(|token| format!("Bearer {token}").parse());
    let bearer = Bearer(header.transpose()?);
    Ok(DepthgateClient::with_interceptor(
        endpoint.connect().await?,
        bearer,
    ))
}

pub async fn status(line: &mut Line) -> Result<StatusResponse, Status> {
    Ok(line.status(StatusRequest {}).await?.into_inner())
}

/// Counts a call, and gives its reply.
fn counted<T>(soak: &Soak, call: &'static str, result: Result<Response<T>, Status>) -> Option<T> {
    let ending = result.as_ref().map(|_| "ok");
    soak.record.lock().called(call, ending);
    result.ok().map(Response::into_inner)
}

/// Someone about to be enrolled, under an id that they have never had.
pub fn newcomer(soak: &Soak, who: Who) -> Enrollee {
    Enrollee {
        person: soak
            .record
            .lock()
            .enrolling(who, &soak.cast.people[who].name),
        consent: "a soak".into(),
        ..Enrollee::default()
    }
}

/// Notes how a [`newcomer`]'s enrolment ended.
pub fn enrolled(soak: &Soak, who: Who, call: &'static str, result: Result<EnrollResponse, Status>) {
    let mut record = soak.record.lock();
    record.called(call, result.as_ref().map(|reply| &*reply.reason));
    match result.ok().and_then(|reply| reply.person) {
        Some(person) => record.enrolled(who, person.id),
        None => record.erased(who),
    }
}

pub async fn enrol(soak: &Soak, line: &mut Line, who: Who) {
    let request = EnrollRequest {
        enrollee: Some(newcomer(soak, who)),
        captures: vec![soak.cast.people[who].portrait.clone()],
    };
    let result = line.enroll(request).await.map(Response::into_inner);
    enrolled(soak, who, "Enroll", result);
}

pub async fn erase(soak: &Soak, line: &mut Line, who: Who) {
    let person = soak.record.lock().barring(who);
    let result = line.delete_person(DeletePersonRequest { person }).await;
    counted(soak, "DeletePerson", result);
    soak.record.lock().erased(who);
}

pub struct Client {
    soak: Arc<Soak>,
    /// Makes and revokes the client's tokens.
    admin: Line,
    job: Job,
    /// Which of those with this job. The odd ones use the TCP port.
    number: usize,
    role: Role,
    pause_ms: u64,
    rng: ChaCha8Rng,
}

impl Client {
    pub fn all(soak: &Arc<Soak>, admin: &Line) -> impl Iterator<Item = Self> {
        let posts = JOBS.into_iter().flat_map(|(job, count, role, pause_ms)| {
            (0..count).map(move |number| (job, number, role, pause_ms))
        });
        posts
            .zip(1..)
            .map(|((job, number, role, pause_ms), seed)| Self {
                soak: soak.clone(),
                admin: admin.clone(),
                job,
                number,
                role,
                pause_ms,
                rng: ChaCha8Rng::seed_from_u64(seed),
            })
    }

    pub async fn run(mut self) -> anyhow::Result<()> {
        while self.soak.goes_on() {
            if self.number.is_multiple_of(2) {
                self.work(connect(&self.soak.socket, None).await?).await;
                continue;
            }
            let request = CreateTokenRequest {
                name: "soak".into(),
                role: self.role.into(),
                ..Default::default()
            };
            let made = self.admin.create_token(request).await;
            let made = counted(&self.soak, "CreateToken", made).unwrap_or_default();
            self.work(connect(&self.soak.port, Some(&made.secret)).await?)
                .await;
            let id = made.token.unwrap_or_default().id;
            let revoked = self.admin.revoke_token(RevokeTokenRequest { id }).await;
            counted(&self.soak, "RevokeToken", revoked);
        }
        Ok(())
    }

    async fn work(&mut self, mut line: Line) {
        for _ in 0..self.rng.random_range(1..20) {
            sleep(Duration::from_millis(
                self.rng.random_range(0..2 * self.pause_ms),
            ))
            .await;
            match self.job {
                _ if !self.soak.goes_on() => break,
                Job::Clerk => self.change_someone(&mut line).await,
                Job::Uploader => self.upload(&mut line).await,
                Job::Caller => self.ask_the_camera(&mut line).await,
                Job::Reader => self.read(&mut line).await,
                Job::Subscriber => self.subscribe(&mut line).await,
                Job::Viewer => {
                    let request = PreviewRequest {
                        depth: self.rng.random(),
                    };
                    self.listen("Preview", line.preview(request).await).await;
                }
            }
        }
    }

    async fn change_someone(&mut self, line: &mut Line) {
        let soak = &*self.soak;
        let theirs = soak.cast.playing(Part::Transient).skip(self.number);
        let who = theirs.step_by(CLERKS).choose(&mut self.rng);
        let who = who.expect("each clerk has someone");
        let Some((person, suspended)) = soak.record.lock().standing(who) else {
            return enrol(soak, line, who).await;
        };
        match (self.rng.random_range(0..4), suspended) {
            (0 | 1, _) => erase(soak, line, who).await,
            (_, true) => {
                soak.record.lock().admitting(who);
                let result = line.resume_person(ResumePersonRequest { person }).await;
                counted(soak, "ResumePerson", result);
                soak.record.lock().admitted(who);
            }
            (2, false) => {
                soak.record.lock().barring(who);
                let result = line.suspend_person(SuspendPersonRequest { person }).await;
                counted(soak, "SuspendPerson", result);
                soak.record.lock().barred(who);
            }
            (_, false) => {
                let request = AddSamplesRequest {
                    person,
                    captures: vec![soak.cast.people[who].second_sample.clone()],
                    ..Default::default()
                };
                counted(soak, "AddSamples", line.add_samples(request).await);
            }
        }
    }

    /// Identifies anybody's capture, or verifies it against their own record or a resident's.
    async fn upload(&mut self, line: &mut Line) {
        let cast = &self.soak.cast;
        let who = self.rng.random_range(0..cast.people.len());
        let capture = cast.people[who].probes.choose(&mut self.rng).cloned();
        let claim = [who, cast.any(Part::Resident, &mut self.rng)][self.rng.random_range(0..2)];
        let (asked, claim) = (Timestamp::now(), self.soak.record.lock().standing(claim));
        let (call, result) = match claim.filter(|_| self.rng.random()) {
            Some((person, _)) => {
                let request = VerifyRequest {
                    person,
                    capture,
                    ..Default::default()
                };
                ("Verify", line.verify(request).await)
            }
            None => {
                let request = IdentifyRequest {
                    capture,
                    ..Default::default()
                };
                ("Identify", line.identify(request).await)
            }
        };
        self.answered(call, Basis::Upload(who), asked, result);
    }

    async fn ask_the_camera(&mut self, line: &mut Line) {
        let (asked, mut request) = (Timestamp::now(), Request::new(IdentifyRequest::default()));
        request.set_timeout(Duration::from_secs(2));
        let result = line.identify(request).await;
        self.answered("Identify, live", Basis::Live, asked, result);
    }

    fn answered(
        &self,
        call: &'static str,
        basis: Basis,
        asked: Timestamp,
        result: Result<Response<Answer>, Status>,
    ) {
        let (result, mut record) = (result.map(Response::into_inner), self.soak.record.lock());
        match (&result, basis) {
            // Each is the documented answer to a race that the soak brings about.
            (Err(error), Basis::Live) if error.code() == Code::Aborted => {
                record.called(call, Ok("enrolment under way"))
            }
            (Err(error), Basis::Upload(_)) if error.code() == Code::NotFound => {
                record.called(call, Ok("just erased"))
            }
            _ => record.called(call, result.as_ref().map(|answer| &*answer.reason)),
        }
        if let Some(person) = result.ok().and_then(|answer| answer.person) {
            record.namings.push(Naming {
                basis,
                person,
                from: asked,
                until: Timestamp::now(),
            });
        }
    }

    async fn read(&mut self, line: &mut Line) {
        let resident = self.soak.cast.any(Part::Resident, &mut self.rng);
        let (person, _) = (self.soak.record.lock().standing(resident)).unwrap_or_default();
        match self.rng.random_range(0..50) {
            0 => {
                self.listen("Backup", line.backup(BackupRequest {}).await)
                    .await
            }
            1 => {
                let export = line.export_person(ExportPersonRequest { person }).await;
                self.listen("ExportPerson", export).await;
            }
            2..20 => {
                let people = line.list_people(ListPeopleRequest::default()).await;
                counted(&self.soak, "ListPeople", people);
            }
            20..30 => {
                let person = line.get_person(GetPersonRequest { person }).await;
                counted(&self.soak, "GetPerson", person);
            }
            _ => drop(counted(
                &self.soak,
                "Status",
                line.status(StatusRequest {}).await,
            )),
        }
    }

    async fn subscribe(&mut self, line: &mut Line) {
        if self.rng.random() {
            return self
                .listen("WatchDoor", line.watch_door(WatchDoorRequest {}).await)
                .await;
        }
        let request = StreamEventsRequest {
            follow: true,
            last: 200,
            ..Default::default()
        };
        self.listen("StreamEvents", line.stream_events(request).await)
            .await;
    }

    /// Drops a stream within 2 s, having read it or, one time in four, not.
    async fn listen<T>(
        &mut self,
        call: &'static str,
        opened: Result<Response<Streaming<T>>, Status>,
    ) {
        let span = Duration::from_millis(self.rng.random_range(0..2000));
        let reads = self.rng.random_ratio(3, 4);
        let listening = async {
            let mut stream = opened?.into_inner();
            if !reads {
                sleep(span).await;
            }
            while stream.message().await?.is_some() {}
            Ok(Response::new(()))
        };
        let ended = timeout(span, listening).await;
        counted(&self.soak, call, ended.unwrap_or(Ok(Response::new(()))));
    }
}
