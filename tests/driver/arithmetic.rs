//! Rewrites SPIR-V to round as GPUs do. A quotient becomes a product with a reciprocal, a root the reciprocal of an
//! inverse root, and a product that is added to something is fused with the sum.

use std::collections::HashMap;

const HEADER: usize = 5;
/// The word of the header that holds the first free id.
const BOUND: usize = 3;

const EXT_INST: u32 = 12;
const CAPABILITY: u32 = 17;
const TYPE_VOID: u32 = 19;
const TYPE_FLOAT: u32 = 22;
const TYPE_VECTOR: u32 = 23;
const CONSTANT: u32 = 43;
const CONSTANT_COMPOSITE: u32 = 44;
const DECORATE: u32 = 71;
const CONVERT: u32 = 115;
const ADD: u32 = 129;
const SUBTRACT: u32 = 131;
const MULTIPLY: u32 = 133;
const DIVIDE: u32 = 136;
const VECTOR_TIMES_SCALAR: u32 = 142;
const DOT: u32 = 148;

/// Of the instruction set GLSL.std.450.
const SQRT: u32 = 31;
const INVERSE_SQRT: u32 = 32;
const LENGTH: u32 = 66;

const FLOAT_64: u32 = 10;
const NO_CONTRACTION: u32 = 42;

#[derive(Default)]
struct Rewriter {
    words: Vec<u32>,
    free: u32,
    /// For f32 and each of its vectors: the same type in f64, and the constant one.
    floats: HashMap<u32, [u32; 2]>,
    double: u32,
    /// By their results: the operation and its factors.
    products: HashMap<u32, [u32; 3]>,
    /// The results that the driver must not simplify again.
    exact: Vec<u32>,
}

pub fn as_on_hardware(code: &[u32]) -> Vec<u32> {
    let mut own = Rewriter { words: code[..HEADER].into(), free: code[BOUND], ..Default::default() };
    own.put(CAPABILITY, &[FLOAT_64]);
    let (mut rest, mut first_type) = (&code[HEADER..], None);
    while let Some(&first) = rest.first() {
        let (operation, instruction) = (first & 0xffff, rest.split_off(..(first >> 16) as usize).unwrap());
        if (TYPE_VOID..CONSTANT).contains(&operation) {
            first_type.get_or_insert(own.words.len());
        }
        own.rewrite(operation, &instruction[1..]);
    }
    let decorations = own.exact.iter().flat_map(|&id| [(3 << 16) | DECORATE, id, NO_CONTRACTION]);
    own.words.splice(first_type.unwrap()..first_type.unwrap(), decorations);
    own.words[BOUND] = own.free;
    own.words
}

impl Rewriter {
    fn put(&mut self, operation: u32, operands: &[u32]) {
        self.words.push(((operands.len() as u32 + 1) << 16) | operation);
        self.words.extend(operands);
    }

    fn new_id(&mut self) -> u32 {
        self.free += 1;
        self.free - 1
    }

    fn value(&mut self, operation: u32, kind: u32, operands: &[u32]) -> u32 {
        let id = self.new_id();
        self.put(operation, &[&[kind, id], operands].concat());
        id
    }

    fn rewrite(&mut self, operation: u32, operands: &[u32]) {
        match (operation, operands) {
            (TYPE_FLOAT, &[kind, 32]) => {
                self.double = self.new_id();
                self.put(operation, operands);
                self.put(operation, &[self.double, 64]);
                let one = self.value(CONSTANT, kind, &[1.0_f32.to_bits()]);
                self.floats.insert(kind, [self.double, one]);
            }
            (TYPE_VECTOR, &[kind, part, count]) if self.floats.contains_key(&part) => {
                let double = self.new_id();
                self.put(operation, operands);
                self.put(operation, &[double, self.double, count]);
                let one = self.value(CONSTANT_COMPOSITE, kind, &vec![self.floats[&part][1]; count as usize]);
                self.floats.insert(kind, [double, one]);
            }
            (DIVIDE, &[kind, id, above, below]) => {
                let reciprocal = self.value(DIVIDE, kind, &[self.floats[&kind][1], below]);
                self.exact.push(reciprocal);
                self.rewrite(MULTIPLY, &[kind, id, above, reciprocal]);
            }
            (EXT_INST, &[kind, id, set, LENGTH, vector]) => {
                let square = self.value(DOT, kind, &[vector, vector]);
                self.rewrite(EXT_INST, &[kind, id, set, SQRT, square]);
            }
            (EXT_INST, &[kind, id, set, SQRT, square]) => {
                let inverse = self.value(EXT_INST, kind, &[set, INVERSE_SQRT, square]);
                self.put(DIVIDE, &[kind, id, self.floats[&kind][1], inverse]);
                self.exact.push(id);
            }
            (MULTIPLY | VECTOR_TIMES_SCALAR, &[_, id, a, b]) => {
                self.products.insert(id, [operation, a, b]);
                self.put(operation, operands);
            }
            (ADD | SUBTRACT, &[kind, id, a, b]) if [a, b].iter().any(|term| self.products.contains_key(term)) => {
                let (double, fused) = (self.floats[&kind][0], if self.products.contains_key(&a) { a } else { b });
                let terms = [a, b].map(|term| self.widened(double, term, term == fused));
                let sum = self.value(operation, double, &terms);
                self.put(CONVERT, &[kind, id, sum]);
            }
            _ => self.put(operation, operands),
        }
    }

    /// A term in f64, in which a product of two f32s is exact.
    fn widened(&mut self, double: u32, term: u32, is_fused: bool) -> u32 {
        let Some(&[operation, a, b]) = self.products.get(&term).filter(|_| is_fused) else {
            return self.value(CONVERT, double, &[term]);
        };
        let second = if operation == MULTIPLY { double } else { self.double };
        let factors = [self.value(CONVERT, double, &[a]), self.value(CONVERT, second, &[b])];
        self.value(operation, double, &factors)
    }
}
