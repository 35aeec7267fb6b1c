//! Integration tests, in one binary so that they link once.
#![allow(clippy::unwrap_used)]

mod accuracy;
mod camera;
mod captures;
mod cli;
mod door;
mod features;
mod fill;
mod finder;
mod forest;
mod keypoints;
mod kinect;
mod liveness;
mod matching;
mod networks;
mod pipeline;
mod released;
mod resnet;
mod service;
mod sets;
mod shortlist;
mod simulator;
mod site;
mod support;
mod vault;
