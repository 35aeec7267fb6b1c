//! Every RPC that the daemon serves, against every kind of caller.

use prost::Message;
use prost_types::FileDescriptorSet;
use tonic::client::Grpc;
use tonic_prost::ProstCodec;

use super::*;

/// The roles that may call it, then `+` if a token bound to galleries may.
fn allowed(rpc: &str) -> &'static str {
    match rpc {
        "Status" | "WhoAmI" | "WatchDoor" | "Check" | "Watch" | "ServerReflectionInfo" => {
            "admin enroller client auditor kiosk screen +"
        }
        "Identify" | "Verify" | "ClaimAtDoor" => "admin client +",
        "Enroll" | "AddSamples" | "Invite" | "UpdatePerson" => "admin enroller +",
        "EnrollLive" | "Preview" => "admin enroller kiosk +",
        "ListPeople" | "GetPerson" | "ListGalleries" | "GetGallery" => "admin enroller auditor +",
        "SuspendPerson" | "ResumePerson" | "ExportPerson" | "DeletePerson" => "admin +",
        "ImportPeople" | "ForgetDaemon" | "Examine" | "Calibrate" => "admin",
        "StreamEvents" | "StreamSiteEvents" => "admin auditor +",
        "ListTokens" | "VerifyEvents" | "ListDaemons" => "admin auditor",
        "CreateGallery" | "DeleteGallery" | "CreateToken" | "RevokeToken" | "Backup" => "admin",
        _ => panic!("say here who may call {rpc}, and give it a row in src/api/access/rules.rs"),
    }
}

fn paths() -> Vec<String> {
    let sets = [
        DESCRIPTORS,
        tonic_health::pb::FILE_DESCRIPTOR_SET,
        tonic_reflection::pb::v1::FILE_DESCRIPTOR_SET,
        tonic_reflection::pb::v1alpha::FILE_DESCRIPTOR_SET,
    ];
    let mut paths = Vec::new();
    for file in sets
        .iter()
        .flat_map(|&set| FileDescriptorSet::decode(set).unwrap().file)
    {
        for service in &file.service {
            let service_name = format!("{}.{}", file.package(), service.name());
            paths.extend(
                service
                    .method
                    .iter()
                    .map(|rpc| format!("/{service_name}/{}", rpc.name())),
            );
        }
    }
    paths
}

/// Sends an empty message, which is a request of every type.
async fn call(holder: &Holder, path: &str) -> Code {
    let mut grpc = Grpc::new(holder.line.clone());
    grpc.ready().await.unwrap();
    let codec = ProstCodec::<(), ()>::default();
    let reply = grpc
        .server_streaming(Request::new(()), path.parse().unwrap(), codec)
        .await;
    reply.map_or_else(|status| status.code(), |_| Code::Ok)
}

#[tokio::test]
async fn every_rpc_has_a_rule_that_each_role_is_held_to() {
    let (site, paths) = (Site::new(SourceSpec::None).await, paths());
    assert!(paths.len() >= 25, "{paths:?}");
    for role in (1..).map_while(|number| Role::try_from(number).ok()) {
        let name = role.as_str_name()["ROLE_".len()..].to_lowercase();
        for galleries in [&[][..], &["default"]] {
            let holder = site.token(role, galleries).await;
            for path in &paths {
                let who = allowed(path.rsplit('/').next().unwrap());
                let may = who.contains(&name) && (galleries.is_empty() || who.contains('+'));
                let code = call(&holder, path).await;
                let expected: &[Code] = match may {
                    true => &[
                        Code::Ok,
                        Code::InvalidArgument,
                        Code::NotFound,
                        Code::FailedPrecondition,
                    ],
                    false => &[Code::PermissionDenied],
                };
                assert!(
                    expected.contains(&code),
                    "{name} in {galleries:?}, {path}: {code:?}"
                );
            }
            let unlisted = call(&holder, "/depthgate.v1.Depthgate/Unlisted").await;
            assert_eq!(unlisted, Code::Unimplemented);
        }
    }

    let mut wrong = site.make(Role::Admin, &[], false).await.secret;
    let last = wrong.pop().unwrap();
    wrong.push(if last == '0' { '1' } else { '0' });
    let revoked = site.token(Role::Admin, &[]).await;
    site.revoke(&revoked).await;
    let strangers = [site.holding(None), site.holding(Some(wrong)), revoked];
    let mut codes = Vec::new();
    for path in &paths {
        for stranger in &strangers {
            codes.push(call(stranger, path).await);
        }
    }
    // After twenty failures the refusal is that of the limit on them.
    assert_eq!(codes[..20], [Code::Unauthenticated; 20]);
    assert!(codes.contains(&Code::ResourceExhausted));
    codes.retain(|code| ![Code::Unauthenticated, Code::ResourceExhausted].contains(code));
    assert_eq!(codes, []);

    // All that noise came from the address that this token calls from.
    assert_eq!(
        site.token(Role::Client, &[])
            .await
            .status()
            .await
            .unwrap()
            .listen,
        site.url
    );
    site.local.status().await;
}
