// One Jolt soft body and at most one sphere, behind C functions that peer_jolt.py calls.

#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemSingleThreaded.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/BroadPhase/BroadPhaseLayerInterfaceTable.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/Physics/SoftBody/SoftBodyCreationSettings.h>
#include <Jolt/Physics/SoftBody/SoftBodyMotionProperties.h>
#include <Jolt/RegisterTypes.h>

#define EXPORTED extern "C" __attribute__((visibility("default")))

constexpr JPH::ObjectLayer LAYER = 0;
constexpr JPH::uint SCRATCH_BYTES = 1U << 26U;
constexpr JPH::uint MOST_BODIES = 16;

struct World {
    JPH::BroadPhaseLayerInterfaceTable layers{1, 1};
    // Both let everything collide.
    JPH::ObjectVsBroadPhaseLayerFilter broad_filter;
    JPH::ObjectLayerPairFilter pair_filter;
    JPH::TempAllocatorImpl scratch{SCRATCH_BYTES};
    JPH::JobSystemSingleThreaded jobs{JPH::cMaxPhysicsJobs};
    JPH::PhysicsSystem system;
    JPH::Ref<JPH::SoftBodySharedSettings> shared = new JPH::SoftBodySharedSettings;
    JPH::Body *body = nullptr;
};

// It lives as long as the process.
EXPORTED World *create(float x, float y, float z) {
    JPH::RegisterDefaultAllocator();
    JPH::Factory::sInstance = new JPH::Factory;
    JPH::RegisterTypes();
    auto *world = new World;
    world->layers.MapObjectToBroadPhaseLayer(LAYER, JPH::BroadPhaseLayer(0));
    world->system.Init(MOST_BODIES, 0, MOST_BODIES, MOST_BODIES, world->layers, world->broad_filter,
                       world->pair_filter);
    world->system.SetGravity(JPH::Vec3(x, y, z));
    return world;
}

EXPORTED void add_sphere(World *world, float x, float y, float z, float radius, float friction) {
    JPH::BodyCreationSettings ball(new JPH::SphereShape(radius), JPH::RVec3(x, y, z), JPH::Quat::sIdentity(),
                                   JPH::EMotionType::Static, LAYER);
    ball.mFriction = friction;
    world->system.GetBodyInterface().CreateAndAddBody(ball, JPH::EActivation::DontActivate);
}

EXPORTED void add_particle(World *world, float x, float y, float z, float inverse_mass) {
    world->shared->mVertices.emplace_back(JPH::Float3(x, y, z), JPH::Float3(0, 0, 0), inverse_mass);
}

EXPORTED void add_link(World *world, int first, int second, float compliance) {
    world->shared->mEdgeConstraints.emplace_back(first, second, compliance);
}

EXPORTED void add_tether(World *world, int pin, int particle, float reach) {
    world->shared->mLRAConstraints.emplace_back(pin, particle, reach);
}

// Comes after all particles, links and tethers.
EXPORTED void start(World *world, int substeps, float radius, float friction) {
    world->shared->CalculateEdgeLengths();
    world->shared->Optimize();
    JPH::SoftBodyCreationSettings settings(world->shared, JPH::RVec3::sZero(), JPH::Quat::sIdentity(), LAYER);
    settings.mNumIterations = static_cast<JPH::uint32>(substeps);
    settings.mLinearDamping = 0;
    settings.mFriction = friction;
    settings.mVertexRadius = radius;
    settings.mAllowSleeping = false;
    world->body = world->system.GetBodyInterface().CreateSoftBody(settings);
    world->system.GetBodyInterface().AddBody(world->body->GetID(), JPH::EActivation::Activate);
}

EXPORTED void step(World *world, float time) { world->system.Update(time, 1, &world->scratch, &world->jobs); }

EXPORTED void read_positions(const World *world, JPH::Float3 *positions) {
    const auto *motion = static_cast<const JPH::SoftBodyMotionProperties *>(world->body->GetMotionProperties());
    for (const auto &vertex : motion->GetVertices()) {
        (world->body->GetCenterOfMassPosition() + vertex.mPosition).StoreFloat3(positions++);
    }
}
