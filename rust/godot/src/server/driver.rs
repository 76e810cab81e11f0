//! The one node that ticks the server, after the rest of the frame's processing.
//!
//! Running late puts a player after its avatar's own AnimationPlayer. Skeletons update later still, so their modifiers
//! see the pose in the same frame.

use glam::Vec2;
use godot::classes::camera_3d::ProjectionType;
use godot::classes::node::{InternalMode, ProcessMode};
use godot::classes::{DirectionalLight3D, MeshInstance3D, Viewport};
use godot::prelude::*;
use odori_motion::playback::ClockMode;
use odori_motion::runtime::View;

use super::{Server, avatars, call, frame_time, monitors, with};
use crate::backend::scene_lights::SceneLights;
use crate::backend::shared_skin;
use crate::convert::{ToPlain, alive, is_editor, subtree};

pub const PROCESS_PRIORITY: i32 = 1000;

impl Server {
    /// Adds the driver to the tree, unless it exists already. Each scene and player calls this on entering the tree.
    pub(super) fn start_driver(&mut self, node: &Node) {
        if alive::<Node>(self.driver).is_some() {
            return;
        }
        let Some(mut root) = node.get_tree().get_root() else { return };
        let mut driver = OdoriDriver::new_alloc();
        driver.set_name("OdoriDriver");
        driver.set_process_mode(ProcessMode::ALWAYS);
        driver.set_process_priority(PROCESS_PRIORITY);
        driver.set_physics_process_priority(-PROCESS_PRIORITY);
        self.driver = Some(driver.instance_id());
        // The root is busy while a scene enters the tree.
        root.call_deferred("add_child", vslice![driver, false, InternalMode::BACK]);
    }
}

#[derive(GodotClass)]
#[class(base = Node, init, tool, internal)]
struct OdoriDriver {
    #[init(val = SceneLights::new())]
    lights: Option<SceneLights>,
}

#[godot_api]
impl OdoriDriver {
    #[func(gd_self)]
    fn _on_node_added(mut this: Gd<Self>, node: Gd<Node>) {
        match_class! { node,
            // Skeleton sharing ends when a mesh leaves the tree, so one that enters it still sharing is a duplicate.
            mesh @ MeshInstance3D => shared_skin::take_own_skeleton(mesh),
            sun @ DirectionalLight3D => {
                if let Some(lights) = &mut this.bind_mut().lights {
                    lights.add_sun(&sun);
                }
            },
        }
    }
}

#[godot_api]
impl INode for OdoriDriver {
    #[func(gd_self)]
    fn ready(this: Gd<Self>) {
        this.get_tree().connect("node_added", &this.callable("_on_node_added"));
        // The driver is added late, so the first scene's nodes are in the tree already.
        for node in this.get_parent().iter().flat_map(subtree) {
            Self::_on_node_added(this.clone(), node);
        }
    }

    fn enter_tree(&mut self) {
        monitors::register();
    }

    fn exit_tree(&mut self) {
        monitors::unregister();
    }

    /// Runs first in the physics tick, while every node is still where the physics server has it.
    #[func(gd_self)]
    fn physics_process(_: Gd<Self>, delta: f64) {
        avatars::find_changes(0.0);
        tick(ClockMode::Physics, delta, || None);
        with(|server| server.ground_queries = std::mem::take(&mut server.backend.query_count));
    }

    #[func(gd_self)]
    fn process(mut this: Gd<Self>, delta: f64) {
        avatars::find_changes(delta);
        let viewport = this.get_viewport().filter(|_| !is_editor());
        tick(ClockMode::Idle, delta, || view_of(&viewport?));
        // It is taken out meanwhile, since a change to a shader runs the handlers of its signal.
        let lights = this.bind_mut().lights.take();
        if let Some(mut lights) = lights {
            lights.update();
            this.bind_mut().lights = Some(lights);
        }
    }
}

/// Advances time, and then computes the poses. Scenes move their cameras in between, so that level of detail and gaze
/// use this frame's view.
fn tick(kind: ClockMode, delta: f64, view: impl FnOnce() -> Option<View>) {
    call(|server| server.runtime.advance(kind, frame_time(delta), &mut server.backend));
    let view = view();
    call(|server| server.runtime.finish_tick(kind, view.as_ref(), &mut server.backend));
}

/// The view that level of detail uses. `None` unless the viewport has a perspective camera.
fn view_of(viewport: &Gd<Viewport>) -> Option<View> {
    let camera = viewport.get_camera_3d().filter(|camera| camera.get_projection() == ProjectionType::PERSPECTIVE)?;
    // A headset has a wider view and a higher resolution than its camera node reports.
    let (size, tangent) = if viewport.is_using_xr() {
        (Vector2::splat(2200.0), 1.4)
    } else {
        let size = viewport.get_visible_rect().size * viewport.get_final_transform().scale();
        (size, (0.5 * camera.get_fov().to_radians()).tan())
    };
    let id = viewport.instance_id().to_i64();
    Some(View::new(id, camera.get_camera_transform().plain(), Vec2::new(size.x, size.y), tangent))
}
