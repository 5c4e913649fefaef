//! A Vulkan layer that gives a driver the faults of real hardware. `tests/suite/drivers.rs` compiles and loads it.
//!
//! Each fault lasts while a file of its name is in the folder that `FAULTY_DRIVER` names.

#![allow(unsafe_code)]

mod arithmetic;

use std::ffi::{CStr, c_char, c_void};
use std::mem::{transmute, transmute_copy};
use std::path::Path;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

type Pointer = *mut c_void;
type Lookup = unsafe extern "system" fn(Pointer, *const c_char) -> Pointer;

const OUT_OF_DEVICE_MEMORY: i32 = -2;
const DEVICE_LOST: i32 = -4;
const DISCRETE_GPU: u32 = 2;
const LOADER_INSTANCE_INFO: u32 = 47;
const LOADER_DEVICE_INFO: u32 = 48;

/// The lookups of the next layer down, its call for a device's properties, and the newest device.
static INSTANCE_LOOKUP: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
static DEVICE_LOOKUP: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
static PROPERTIES: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
static DEVICE: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

/// Every create info starts with the first two fields, and the loader's own have all four.
#[repr(C)]
struct Info {
    kind: u32,
    next: *mut Info,
    purpose: u32,
    link: *mut Link,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Link {
    next: *mut Link,
    instance_lookup: Pointer,
    device_lookup: Pointer,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct ShaderInfo {
    kind: u32,
    next: Pointer,
    flags: u32,
    bytes: usize,
    code: *const u32,
}

fn has(fault: &str) -> bool {
    std::env::var_os("FAULTY_DRIVER").is_some_and(|folder| Path::new(&folder).join(fault).exists())
}

unsafe fn next<F>(lookup: &AtomicPtr<c_void>, owner: Pointer, name: &CStr) -> F {
    unsafe { transmute_copy(&transmute::<Pointer, Lookup>(lookup.load(Relaxed))(owner, name.as_ptr())) }
}

/// Takes this layer's link off the loader's chain.
unsafe fn unlink(mut info: *mut Info, kind: u32) -> Link {
    unsafe {
        while (*info).kind != kind || (*info).purpose != 0 {
            info = (*info).next;
        }
        let link = *(*info).link;
        (*info).link = link.next;
        link
    }
}

unsafe extern "system" fn create_instance(info: *mut Info, allocator: Pointer, instance: Pointer) -> i32 {
    type Call = unsafe extern "system" fn(*mut Info, Pointer, Pointer) -> i32;
    unsafe {
        INSTANCE_LOOKUP.store(unlink(info, LOADER_INSTANCE_INFO).instance_lookup, Relaxed);
        next::<Call>(&INSTANCE_LOOKUP, std::ptr::null_mut(), c"vkCreateInstance")(info, allocator, instance)
    }
}

unsafe extern "system" fn create_device(card: Pointer, info: *mut Info, allocator: Pointer, made: *mut Pointer) -> i32 {
    type Call = unsafe extern "system" fn(Pointer, *mut Info, Pointer, *mut Pointer) -> i32;
    unsafe {
        DEVICE_LOOKUP.store(unlink(info, LOADER_DEVICE_INFO).device_lookup, Relaxed);
        let result =
            next::<Call>(&INSTANCE_LOOKUP, std::ptr::null_mut(), c"vkCreateDevice")(card, info, allocator, made);
        DEVICE.store(*made, Relaxed);
        result
    }
}

unsafe extern "system" fn create_shader(device: Pointer, info: &ShaderInfo, allocator: Pointer, made: Pointer) -> i32 {
    type Call = unsafe extern "system" fn(Pointer, &ShaderInfo, Pointer, Pointer) -> i32;
    let code = unsafe { std::slice::from_raw_parts(info.code, info.bytes / 4) };
    let code = if has("arithmetic") { arithmetic::as_on_hardware(code) } else { code.into() };
    let info = ShaderInfo { bytes: 4 * code.len(), code: code.as_ptr(), ..*info };
    unsafe { next::<Call>(&DEVICE_LOOKUP, device, c"vkCreateShaderModule")(device, &info, allocator, made) }
}

/// A device's properties start with its two versions, its vendor, its number and its type.
unsafe extern "system" fn properties(card: Pointer, found: *mut [u32; 5]) {
    type Call = unsafe extern "system" fn(Pointer, *mut [u32; 5]);
    unsafe {
        transmute::<Pointer, Call>(PROPERTIES.load(Relaxed))(card, found);
        if has("discrete") {
            (*found)[4] = DISCRETE_GPU;
        }
    }
}

/// A lost device does no more work, and its user may free what that work used.
unsafe fn stop_working() {
    let device = DEVICE.load(Relaxed);
    unsafe { next::<unsafe extern "system" fn(Pointer) -> i32>(&DEVICE_LOOKUP, device, c"vkDeviceWaitIdle")(device) };
}

/// The calls that give an error while one of some faults lasts.
macro_rules! failing {
    ($($name:literal($($argument:ident: $kind:ty),*) => $error:ident if $($fault:literal)|*;)*) => {
        fn failing_call(name: &CStr) -> Option<Pointer> {
            $(if name == $name {
                unsafe extern "system" fn call($($argument: $kind),*) -> i32 {
                    type Call = unsafe extern "system" fn($($kind),*) -> i32;
                    if $(has($fault))||* {
                        unsafe { stop_working() };
                        return $error;
                    }
                    unsafe { next::<Call>(&DEVICE_LOOKUP, DEVICE.load(Relaxed), $name)($($argument),*) }
                }
                return Some(call as Pointer);
            })*
            None
        }
    };
}

failing! {
    c"vkQueueSubmit"(queue: Pointer, count: u32, work: Pointer, fence: u64) => DEVICE_LOST if "lost";
    c"vkWaitSemaphores"(device: Pointer, info: Pointer, time: u64) => DEVICE_LOST if "lost" | "lost-in-waits";
    c"vkGetSemaphoreCounterValue"(device: Pointer, it: u64, value: Pointer) => DEVICE_LOST if "lost" | "lost-in-waits";
    c"vkAllocateMemory"(device: Pointer, info: Pointer, by: Pointer, made: Pointer) => OUT_OF_DEVICE_MEMORY if "full";
    c"vkCreateComputePipelines"(device: Pointer, cache: u64, count: u32, infos: Pointer, by: Pointer, made: Pointer)
        => OUT_OF_DEVICE_MEMORY if "no-pipelines";
}

#[unsafe(export_name = "vkGetInstanceProcAddr")]
unsafe extern "system" fn instance_lookup(instance: Pointer, name: *const c_char) -> Pointer {
    let name = unsafe { CStr::from_ptr(name) };
    match name.to_bytes() {
        b"vkGetInstanceProcAddr" => instance_lookup as Pointer,
        b"vkGetDeviceProcAddr" => device_lookup as Pointer,
        b"vkCreateInstance" => create_instance as Pointer,
        b"vkCreateDevice" => create_device as Pointer,
        b"vkGetPhysicalDeviceProperties" => {
            PROPERTIES.store(unsafe { next(&INSTANCE_LOOKUP, instance, name) }, Relaxed);
            properties as Pointer
        }
        _ => unsafe { next(&INSTANCE_LOOKUP, instance, name) },
    }
}

#[unsafe(export_name = "vkGetDeviceProcAddr")]
unsafe extern "system" fn device_lookup(device: Pointer, name: *const c_char) -> Pointer {
    let name = unsafe { CStr::from_ptr(name) };
    match name.to_bytes() {
        b"vkGetDeviceProcAddr" => device_lookup as Pointer,
        b"vkCreateShaderModule" => create_shader as Pointer,
        _ => failing_call(name).unwrap_or_else(|| unsafe { next(&DEVICE_LOOKUP, device, name) }),
    }
}
