//! What the benchmarks need from inside the library. This module is left out of the shipped library.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicI64, Ordering};

use godot::classes::Skeleton3D;
use godot::prelude::*;
use rustix::time::{ClockId, clock_gettime};

use crate::backend::direct::Bones;
use crate::backend::query_timer::QueryTimer;

static COUNT: AtomicI64 = AtomicI64::new(0);
static BYTES: AtomicI64 = AtomicI64::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        COUNT.fetch_add(1, Ordering::Relaxed);
        BYTES.fetch_add(layout.size() as i64, Ordering::Relaxed);
        // SAFETY: the caller's promises are the ones that this needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.fetch_sub(layout.size() as i64, Ordering::Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[derive(GodotClass)]
#[class(no_init)]
struct OdoriAllocations;

#[godot_api]
impl OdoriAllocations {
    #[func]
    fn count() -> i64 {
        COUNT.load(Ordering::Relaxed)
    }

    #[func]
    fn live_bytes() -> i64 {
        BYTES.load(Ordering::Relaxed)
    }
}

#[derive(GodotClass)]
#[class(no_init)]
struct OdoriClocks;

#[godot_api]
impl OdoriClocks {
    #[func]
    fn cpu_microseconds() -> i64 {
        let time = clock_gettime(ClockId::ProcessCPUTime);
        time.tv_sec * 1_000_000 + time.tv_nsec / 1000
    }

    #[func]
    fn query_microseconds() -> i64 {
        QueryTimer::total_microseconds()
    }
}

/// A baseline for the cost of any player: it writes changing rotations and computes nothing.
#[derive(GodotClass)]
#[class(base = Node, init)]
struct OdoriFloor {
    skeletons: Vec<(Gd<Skeleton3D>, Vec<i32>)>,
    angle: f32,
    /// Whether it calls the engine as Odori's writer does, without gdext's checks.
    #[var]
    is_direct: bool,
}

#[godot_api]
impl OdoriFloor {
    #[func]
    fn add(&mut self, skeleton: Gd<Skeleton3D>, bones: PackedInt32Array) {
        self.skeletons.push((skeleton, bones.to_vec()));
    }
}

#[godot_api]
impl INode for OdoriFloor {
    fn process(&mut self, delta: f32) {
        self.angle += delta;
        let rotation = Quaternion::from_axis_angle(Vector3::UP, self.angle);
        for (skeleton, bones) in &mut self.skeletons {
            if let Some(skeleton) = Bones::of(skeleton).filter(|_| self.is_direct) {
                for &bone in &*bones {
                    skeleton.set_rotation(bone, rotation);
                }
                continue;
            }
            let skeleton = &mut **skeleton;
            for &bone in &*bones {
                skeleton.set_bone_pose_rotation(bone, rotation);
            }
        }
    }
}
