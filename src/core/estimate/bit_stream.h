#pragma once

// Numbers in exponential-Golomb code. One of about 2^order costs order + 1 bits, and each doubling
// two more.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace ufl::estimate {

class BitWriter {
 public:
  void Put(uint32_t number, int order = 0) {
    const uint64_t shifted = number + (uint64_t{1} << order);
    const int width = static_cast<int>(std::bit_width(shifted)) - 1;
    PutBits(uint64_t{1} << (width - order), width - order + 1);
    PutBits(shifted ^ (uint64_t{1} << width), width);
  }

  // The next number begins a byte.
  void Align() { free_ = 0; }
  [[nodiscard]] const std::vector<uint8_t>& bytes() const { return bytes_; }

 private:
  void PutBits(uint64_t bits, int count) {
    while (count > 0) {
      if (free_ == 0) {
        bytes_.push_back(0);
        free_ = 8;
      }
      bytes_.back() |= static_cast<uint8_t>(bits << (8 - free_));
      const int taken = std::min(free_, count);
      bits >>= taken;
      count -= taken;
      free_ -= taken;
    }
  }

  std::vector<uint8_t> bytes_;
  int free_ = 0;
};

// Safe on any bytes. Its callers check what they read.
class BitReader {
 public:
  explicit BitReader(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  uint32_t Get(int order = 0) {
    const int zeros = std::min(std::countr_zero(Peek()), 32 - order);
    position_ += zeros + 1;
    const uint64_t top = uint64_t{1} << (zeros + order);
    const uint64_t shifted = top | (Peek() & (top - 1));
    position_ += zeros + order;
    return shifted - (uint64_t{1} << order);
  }

  [[nodiscard]] bool overran() const { return position_ > bytes_.size() * 8; }

 private:
  [[nodiscard]] uint64_t Peek() const {
    const size_t byte = position_ / 8;
    uint64_t word = 0;
    if (byte + sizeof word <= bytes_.size()) {
      std::memcpy(&word, &bytes_[byte], sizeof word);
    } else if (byte < bytes_.size()) {
      std::memcpy(&word, &bytes_[byte], bytes_.size() - byte);
    }
    if constexpr (std::endian::native == std::endian::big) word = __builtin_bswap64(word);
    return word >> (position_ % 8);
  }

  std::span<const uint8_t> bytes_;
  size_t position_ = 0;
};

}  // namespace ufl::estimate
