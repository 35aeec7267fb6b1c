//! The RPCs. Each reads its request, calls the engine and writes its reply.

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::codegen::BoxStream;
use tonic::{Request, Response, Status};

use super::proto::depthgate_server::Depthgate;
use super::proto::enroll_live_response::Event;
use super::proto::*;
use super::{reply, request};
use crate::engine::{self, Engine, Question};

const DEFAULT_TOP: u32 = 5;
const DEFAULT_PAGE: u32 = 100;
const DEFAULT_LIVE_SAMPLES: u32 = 5;

/// A caller who falls this far behind misses progress, but never the result.
const PROGRESS_BACKLOG: usize = 64;

type Reply<T> = Result<Response<T>, Status>;

pub(super) struct Service(pub(super) Engine);

impl Service {
    async fn enrol(
        &self,
        mut who: engine::Enrollee,
        captures: Vec<Capture>,
    ) -> Reply<EnrollResponse> {
        who.terms.by_admin = true;
        let labels = captures.iter().map(request::label).collect();
        let uploads = (1..).zip(captures);
        let uploads = uploads.map(|(number, capture)| request::upload(capture, Some(number)));
        let enrolment = self.0.enrol(who, uploads.collect()).await?;
        Ok(Response::new(reply::enrolment(enrolment, labels)))
    }

    async fn recognise(
        &self,
        question: Question,
        capture: Option<Capture>,
        timeout: Option<Duration>,
    ) -> Reply<Answer> {
        let answer = match capture.map(|capture| request::upload(capture, None)) {
            Some(upload) => self.0.recognise(question, upload).await?,
            None => self.0.recognise_live(question, timeout).await?,
        };
        Ok(Response::new(reply::answer(answer)))
    }
}

#[tonic::async_trait]
impl Depthgate for Service {
    async fn enroll(&self, call: Request<EnrollRequest>) -> Reply<EnrollResponse> {
        let call = call.into_inner();
        self.enrol(request::enrollee(call.enrollee)?, call.captures)
            .await
    }

    type EnrollLiveStream = ReceiverStream<Result<EnrollLiveResponse, Status>>;

    async fn enroll_live(&self, call: Request<EnrollLiveRequest>) -> Reply<Self::EnrollLiveStream> {
        let timeout = request::timeout(call.metadata());
        let call = call.into_inner();
        let mut who = request::enrollee(call.enrollee)?;
        who.terms.by_admin = true;
        let samples = match call.samples {
            0 => DEFAULT_LIVE_SAMPLES,
            samples => samples,
        };
        let (sender, receiver) = mpsc::channel(PROGRESS_BACKLOG);
        let engine = self.0.clone();
        tokio::spawn(async move {
            let message = |event| EnrollLiveResponse { event: Some(event) };
            let tell = |progress| {
                let event = Event::Progress(reply::progress(progress));
                sender.try_send(Ok(message(event))).ok();
            };
            let ended = tokio::select! {
                biased;
                () = sender.closed() => return,
                ended = engine.enrol_live(who, samples as usize, timeout, tell) => ended,
            };
            let last =
                ended.map(|ended| message(Event::Result(reply::enrolment(ended, Vec::new()))));
            sender.send(last.map_err(Status::from)).await.ok();
        });
        Ok(Response::new(ReceiverStream::new(receiver)))
    }

    async fn identify(&self, call: Request<IdentifyRequest>) -> Reply<Answer> {
        let timeout = request::timeout(call.metadata());
        let call = call.into_inner();
        let question = Question {
            gallery: request::gallery(&call.gallery)?,
            claim: None,
            top: request::count(call.top, DEFAULT_TOP),
        };
        self.recognise(question, call.capture, timeout).await
    }

    async fn verify(&self, call: Request<VerifyRequest>) -> Reply<Answer> {
        let timeout = request::timeout(call.metadata());
        let call = call.into_inner();
        let question = Question {
            gallery: request::gallery(&call.gallery)?,
            claim: Some(request::required(&call.person)?),
            top: 1,
        };
        self.recognise(question, call.capture, timeout).await
    }

    async fn list_people(&self, call: Request<ListPeopleRequest>) -> Reply<ListPeopleResponse> {
        let call = call.into_inner();
        let gallery = request::optional(&call.gallery)?;
        let after = request::page_start(&call.page_token)?;
        let size = request::count(call.page_size, DEFAULT_PAGE);
        let page = self
            .0
            .people(
                gallery,
                engine::PeopleSearch::new(&call.search)?,
                after,
                size,
            )
            .await?;
        Ok(Response::new(reply::people(page)))
    }

    async fn get_person(&self, call: Request<GetPersonRequest>) -> Reply<Person> {
        let alias = request::required(&call.get_ref().person)?;
        let person = self.0.person(alias).await?;
        Ok(Response::new(reply::person(&person)))
    }

    async fn add_samples(&self, call: Request<AddSamplesRequest>) -> Reply<EnrollResponse> {
        let call = call.into_inner();
        let who = engine::Enrollee {
            alias: request::required(&call.person)?,
            name: None,
            consent: None,
            galleries: BTreeSet::new(),
            overrides: request::overrides(call.overrides),
            notice: None,
            terms: Default::default(),
            request: request::optional(&call.request_id)?,
        };
        self.enrol(who, call.captures).await
    }

    async fn update_person(&self, call: Request<UpdatePersonRequest>) -> Reply<Person> {
        let call = call.into_inner();
        let alias = request::required(&call.person)?;
        let mut update = request::update(&call)?;
        update.terms.by_admin = true;
        let person = self.0.update_person(alias, update).await?;
        Ok(Response::new(reply::person(&person)))
    }

    async fn suspend_person(&self, call: Request<SuspendPersonRequest>) -> Reply<Person> {
        let alias = request::required(&call.get_ref().person)?;
        let person = self.0.set_suspended(alias, true).await?;
        Ok(Response::new(reply::person(&person)))
    }

    async fn resume_person(&self, call: Request<ResumePersonRequest>) -> Reply<Person> {
        let alias = request::required(&call.get_ref().person)?;
        let person = self.0.set_suspended(alias, false).await?;
        Ok(Response::new(reply::person(&person)))
    }

    type ExportPersonStream = BoxStream<ExportPersonResponse>;

    async fn export_person(
        &self,
        call: Request<ExportPersonRequest>,
    ) -> Reply<Self::ExportPersonStream> {
        let alias = request::required(&call.get_ref().person)?;
        let files = self.0.export_person(alias).await?;
        let parts = files.into_iter().flat_map(reply::exported).map(Ok);
        Ok(Response::new(Box::pin(tokio_stream::iter(parts))))
    }

    async fn delete_person(
        &self,
        call: Request<DeletePersonRequest>,
    ) -> Reply<DeletePersonResponse> {
        let alias = request::required(&call.get_ref().person)?;
        let receipt = self.0.erase_person(alias).await?;
        Ok(Response::new(reply::deleted_person(receipt)))
    }

    async fn list_galleries(
        &self,
        call: Request<ListGalleriesRequest>,
    ) -> Reply<ListGalleriesResponse> {
        let call = call.into_inner();
        let after = request::page_start(&call.page_token)?;
        let size = request::count(call.page_size, DEFAULT_PAGE);
        let page = self.0.galleries(after, size).await?;
        Ok(Response::new(reply::galleries(page)))
    }

    async fn get_gallery(&self, call: Request<GetGalleryRequest>) -> Reply<Gallery> {
        let name = request::gallery(&call.get_ref().gallery)?;
        Ok(Response::new(reply::gallery(self.0.gallery(name).await?)))
    }

    async fn create_gallery(&self, call: Request<CreateGalleryRequest>) -> Reply<Gallery> {
        let name = request::required(&call.get_ref().gallery)?;
        let gallery = self.0.create_gallery(name).await?;
        Ok(Response::new(reply::gallery(gallery)))
    }

    async fn delete_gallery(
        &self,
        call: Request<DeleteGalleryRequest>,
    ) -> Reply<DeleteGalleryResponse> {
        let call = call.into_inner();
        let name = request::required(&call.gallery)?;
        let move_to = request::optional(&call.move_to)?;
        let moved = self.0.delete_gallery(name, move_to).await?;
        Ok(Response::new(reply::deleted_gallery(moved)))
    }

    async fn status(&self, _call: Request<StatusRequest>) -> Reply<StatusResponse> {
        Ok(Response::new(reply::status(self.0.status().await?)))
    }
}
