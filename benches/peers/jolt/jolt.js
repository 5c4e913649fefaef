// @ts-check
// Runs a job (see job.py) as one Jolt soft body.

import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import loadJolt from "jolt-physics/wasm";

/**
 * @typedef {[number, number, number]} Triple
 * @typedef {{ center: Triple, radius: number, friction: number }} Sphere
 * @typedef {object} Job
 * @property {number} frames
 * @property {number} frame_time
 * @property {Triple} gravity
 * @property {Triple[]} positions
 * @property {number[]} masses
 * @property {number[]} pinned
 * @property {[number, number][]} threads
 * @property {[number, number][]} diagonals
 * @property {number} shear_stiffness
 * @property {number} radius
 * @property {Sphere | null} sphere
 * @property {{ substeps: number, tethers?: boolean }} settings
 * @property {string} out
 */

const Jolt = await loadJolt();
const LAYER = 0;

/** @param {Job} job */
function makeWorld(job) {
  const pairs = new Jolt.ObjectLayerPairFilterTable(1);
  pairs.EnableCollision(LAYER, LAYER);
  const layers = new Jolt.BroadPhaseLayerInterfaceTable(1, 1);
  layers.MapObjectToBroadPhaseLayer(LAYER, new Jolt.BroadPhaseLayer(0));
  const settings = new Jolt.JoltSettings();
  settings.mObjectLayerPairFilter = pairs;
  settings.mBroadPhaseLayerInterface = layers;
  settings.mObjectVsBroadPhaseLayerFilter = new Jolt.ObjectVsBroadPhaseLayerFilterTable(layers, 1, pairs, 1);
  const world = new Jolt.JoltInterface(settings);
  world.GetPhysicsSystem().SetGravity(new Jolt.Vec3(...job.gravity));
  return world;
}

/**
 * Keeps each particle within its starting distance of the nearest pin. That suits only what starts straight or flat.
 * @param {Job} job
 * @param {loadJolt.SoftBodySharedSettings} shared
 */
function addTethers(job, shared) {
  job.positions.forEach((position, particle) => {
    const distances = job.pinned.map((pin) => Math.hypot(...position.map((x, axis) => x - job.positions[pin][axis])));
    const nearest = Math.min(...distances);
    if (nearest === 0) return;
    const tether = new Jolt.SoftBodySharedSettingsLRA(job.pinned[distances.indexOf(nearest)], particle, nearest);
    shared.mLRAConstraints.push_back(tether);
    Jolt.destroy(tether);
  });
}

/** @param {Job} job */
function makeLinks(job) {
  const shared = new Jolt.SoftBodySharedSettings();
  const pinned = new Set(job.pinned);
  const vertex = new Jolt.SoftBodySharedSettingsVertex();
  job.positions.forEach((position, particle) => {
    [vertex.mPosition.x, vertex.mPosition.y, vertex.mPosition.z] = position;
    vertex.mInvMass = pinned.has(particle) ? 0 : 1 / job.masses[particle];
    shared.mVertices.push_back(vertex);
  });
  /** @type {(ends: [number, number], compliance: number) => void} */
  const link = (ends, compliance) => {
    const edge = new Jolt.SoftBodySharedSettingsEdge(...ends, compliance);
    shared.mEdgeConstraints.push_back(edge);
    Jolt.destroy(edge);
  };
  for (const ends of job.threads) link(ends, 0);
  for (const ends of job.diagonals) link(ends, 1 / job.shear_stiffness);
  shared.CalculateEdgeLengths();
  if (job.settings.tethers) addTethers(job, shared);
  shared.Optimize();
  return shared;
}

/** @param {Job} job */
function build(job) {
  const world = makeWorld(job);
  const bodies = world.GetPhysicsSystem().GetBodyInterface();
  const upright = new Jolt.Quat(0, 0, 0, 1);
  if (job.sphere) {
    const shape = new Jolt.SphereShape(job.sphere.radius);
    const center = new Jolt.RVec3(...job.sphere.center);
    const ball = new Jolt.BodyCreationSettings(shape, center, upright, Jolt.EMotionType_Static, LAYER);
    ball.mFriction = job.sphere.friction;
    bodies.CreateAndAddBody(ball, Jolt.EActivation_DontActivate);
  }
  const settings = new Jolt.SoftBodyCreationSettings(makeLinks(job), new Jolt.RVec3(0, 0, 0), upright, LAYER);
  settings.mNumIterations = job.settings.substeps;
  settings.mLinearDamping = 0;
  settings.mFriction = job.sphere?.friction ?? 0;
  settings.mVertexRadius = job.radius;
  settings.mAllowSleeping = false;
  const body = bodies.CreateSoftBody(settings);
  bodies.AddBody(body.GetID(), Jolt.EActivation_Activate);
  return { world, body };
}

/** @param {loadJolt.Body} body */
function positions(body) {
  const vertices = Jolt.castObject(body.GetMotionProperties(), Jolt.SoftBodyMotionProperties).GetVertices();
  const origin = body.GetCenterOfMassPosition();
  const [x, y, z] = [origin.GetX(), origin.GetY(), origin.GetZ()];
  const frame = new Float64Array(3 * vertices.size());
  for (let i = 0; 3 * i < frame.length; i++) {
    const local = vertices.at(i).mPosition;
    frame.set([x + local.GetX(), y + local.GetY(), z + local.GetZ()], 3 * i);
  }
  return frame;
}

/** @type {Job} */
const job = JSON.parse(readFileSync(process.argv[2], "utf8"));

// Node compiles each WebAssembly function at its first call, which is not stepping.
const rehearsal = build(job).world;
for (let frame = 0; frame < 3; frame++) rehearsal.Step(job.frame_time, 1);
Jolt.destroy(rehearsal);

const { world, body } = build(job);
const out = openSync(job.out, "w");
let milliseconds = 0;
for (let frame = 0; frame < job.frames; frame++) {
  const start = performance.now();
  world.Step(job.frame_time, 1);
  milliseconds += performance.now() - start;
  writeFileSync(out, positions(body));
}
closeSync(out);
console.log(milliseconds / 1000);
