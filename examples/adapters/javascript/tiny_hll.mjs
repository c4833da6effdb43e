// The HyperLogLog of Flajolet, Fusy, Gandouet and Meunier (2007), with a hash of 64 bits.

const mix = (bits) => Math.imul(bits ^ (bits >>> 15), 0x9e3779b1);
const WEIGHTS = Float64Array.from({ length: 256 }, (_, rank) => 2 ** -rank);

export class TinyHll {
  constructor(precision) {
    if (!Number.isInteger(precision) || precision < 4 || precision > 18) {
      throw new RangeError("the precision must be 4 to 18");
    }
    this.precision = precision;
    this.registers = new Uint8Array(1 << precision);
  }

  // The hash is kept in two halves, because BigInt is slow. Three more rounds spread the last byte.
  add(element) {
    let high = 1, low = 2;
    for (let i = 0; i < element.length + 3; i++) {
      low = mix((low ^ high) + (i < element.length ? element[i] : 256));
      high = mix(high + low);
    }
    return this.#raise(high, low);
  }

  addHash(hash) {
    return this.#raise(Number(hash >> 32n), Number(hash & 0xffffffffn));
  }

  #raise(high, low) {
    const index = high >>> (32 - this.precision);
    const rest = high << this.precision;
    const rank = 1 + (rest !== 0 ? Math.clz32(rest) : 32 - this.precision + Math.clz32(low));
    if (rank <= this.registers[index]) return false;
    this.registers[index] = rank;
    return true;
  }

  count() {
    const size = this.registers.length;
    let sum = 0, zeros = 0;
    for (let i = 0; i < size; i++) {
      sum += WEIGHTS[this.registers[i]];
      if (this.registers[i] === 0) zeros++;
    }
    const raw = (0.7213 / (1 + 1.079 / size)) * size * size / sum;
    return raw <= 2.5 * size && zeros > 0 ? size * Math.log(size / zeros) : raw;
  }

  merge(source) {
    if (source.precision !== this.precision) throw new RangeError("the precisions differ");
    for (let i = 0; i < this.registers.length; i++) {
      this.registers[i] = Math.max(this.registers[i], source.registers[i]);
    }
    return this;
  }

  static countUnion(sketches) {
    return sketches.reduce((union, one) => union.merge(one), new TinyHll(sketches[0].precision)).count();
  }

  dump() {
    return this.registers.slice();
  }

  static load(bytes) {
    const sketch = new TinyHll(Math.log2(bytes.length));
    sketch.registers.set(bytes);
    return sketch;
  }
}
