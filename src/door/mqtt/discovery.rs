//! The door as a Home Assistant device.

use serde_json::json;

use super::config::Settings;
use crate::door::message::Kind;
use crate::engine::DoorState;

/// Every word that [`state_word`] gives.
const STATES: [&str; 6] = ["blind", "paused", "idle", "needs_card", "looking", "ruled"];

/// Adds the `event_type` that an event entity needs, and renders nothing, which Home Assistant
/// ignores, for a grant that has expired. `to_json` keeps a name from being read as anything else.
const EVENT: &str = "{% if value_json.expires is not defined \
    or as_datetime(value_json.expires) > now() %}\
    {{ dict(value_json, event_type=value_json.kind) | to_json }}{% endif %}";

/// The state is retained and has no expiry, so it must never say that anyone was granted.
pub fn state_word(state: DoorState) -> &'static str {
    match state {
        DoorState::Granted | DoorState::Denied => "ruled",
        other => other.code(),
    }
}

/// The topic and payload that announce the device under `prefix`.
pub fn announcement(prefix: &str, settings: &Settings) -> (String, String) {
    let id = format!("depthgate_{}", settings.door);
    let version = env!("CARGO_PKG_VERSION");
    let payload = json!({
        "device": {
            "identifiers": [id],
            "name": format!("depthgate {}", settings.door),
            "model": "Face reader",
            "sw_version": version,
        },
        "origin": { "name": "depthgate", "sw_version": version },
        "availability_topic": settings.availability,
        // At any other level the broker may keep messages for Home Assistant while it is away.
        "qos": 0,
        "components": {
            "visit": {
                "platform": "event",
                "unique_id": format!("{id}_visit"),
                "name": "Visit",
                "state_topic": settings.event,
                "event_types": Kind::ALL,
                "value_template": EVENT,
            },
            "state": {
                "platform": "sensor",
                "unique_id": format!("{id}_state"),
                "name": "State",
                "state_topic": settings.state,
                "device_class": "enum",
                "options": STATES,
            },
            "occupancy": {
                "platform": "binary_sensor",
                "unique_id": format!("{id}_occupancy"),
                "name": "Occupancy",
                "state_topic": settings.state,
                "device_class": "occupancy",
                "value_template": "{{ 'OFF' if value in ['idle', 'blind', 'paused'] else 'ON' }}",
            },
        },
    });
    (format!("{prefix}/device/{id}/config"), payload.to_string())
}
