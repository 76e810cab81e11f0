// Plays a VRMA on an avatar with three-vrm-animation, and prints how many degrees its bones are from the given poses:
// at the 99.9th percentile, and at most. Arguments: the avatar, the VRMA, and the poses that save.gd wrote.
import { readFileSync } from "node:fs";
import { AnimationMixer, LoopOnce, Quaternion, Texture } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { VRMLoaderPlugin } from "@pixiv/three-vrm";
import { VRMAnimationLoaderPlugin, VRMLookAtQuaternionProxy, createVRMAnimationClip } from "@pixiv/three-vrm-animation";

const [avatarPath, motionPath, posesPath] = process.argv.slice(2);

async function load(path, Plugin) {
  const loader = new GLTFLoader().register((parser) => new Plugin(parser));
  // Node cannot decode images, and bones do not need them.
  loader.register(() => ({ name: "blank", loadTexture: async () => new Texture() }));
  return (await loader.parseAsync(new Uint8Array(readFileSync(path)).buffer, "")).userData;
}

const { vrm } = await load(avatarPath, VRMLoaderPlugin);
const [motion] = (await load(motionPath, VRMAnimationLoaderPlugin)).vrmAnimations;
if (vrm.lookAt) vrm.scene.add(Object.assign(new VRMLookAtQuaternionProxy(vrm.lookAt), { name: "gaze" }));
if (vrm.meta.metaVersion === "0") vrm.scene.rotation.y = Math.PI;

const rotationOf = (bone) => vrm.humanoid.getRawBoneNode(bone).getWorldQuaternion(new Quaternion());
const poses = JSON.parse(readFileSync(posesPath));
const rests = Object.fromEntries(Object.keys(poses[0].rotations).map((bone) => [bone, rotationOf(bone).invert()]));
const mixer = new AnimationMixer(vrm.scene);
const action = mixer.clipAction(createVRMAnimationClip(motion, vrm)).setLoop(LoopOnce).play();
action.clampWhenFinished = true;

const degrees = poses.flatMap(({ time, rotations }) => {
  mixer.setTime(time);
  vrm.humanoid.update();
  return Object.entries(rotations).map(([bone, ours]) => {
    const theirs = rotationOf(bone).multiply(rests[bone]).normalize();
    return (theirs.angleTo(new Quaternion(...ours).normalize()) * 180) / Math.PI;
  });
});
degrees.sort((a, b) => a - b);
console.log("DEGREES", degrees[Math.floor(degrees.length * 0.999)].toFixed(3), degrees.at(-1).toFixed(3));
