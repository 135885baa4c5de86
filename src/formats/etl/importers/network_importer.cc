#include "formats/etl/importers/network_importer.h"

#include <fmt/format.h>

#include <array>

namespace tracelode::etl {
namespace {

uint16_t BigEndianAt(Bytes bytes, size_t offset) {
  return static_cast<uint16_t>(LoadOrZero<uint8_t>(bytes, offset) << 8 |
                               LoadOrZero<uint8_t>(bytes, offset + 1));
}

// As RFC 5952 has it, with the longest run of zeros left out.
std::string FormatIpv6(Bytes address) {
  std::array<uint16_t, 8> groups{};
  size_t run_end = 0;
  size_t run_length = 0;
  for (size_t i = 0, zeros = 0; i < groups.size(); ++i) {
    groups[i] = BigEndianAt(address, 2 * i);
    zeros = groups[i] == 0 ? zeros + 1 : 0;
    if (zeros > run_length) std::tie(run_end, run_length) = std::pair(i + 1, zeros);
  }
  const std::span<const uint16_t> all = groups;
  if (run_length < 2) return fmt::format("{:x}", fmt::join(all, ":"));
  return fmt::format("{:x}::{:x}", fmt::join(all.first(run_end - run_length), ":"),
                     fmt::join(all.subspan(run_end), ":"));
}

std::string FormatEndpoint(Bytes address, Bytes port) {
  if (address.size() == 4)
    return fmt::format("{}:{}", fmt::join(address, "."), BigEndianAt(port, 0));
  return fmt::format("[{}]:{}", FormatIpv6(address), BigEndianAt(port, 0));
}

}  // namespace

void ImportNetworkEvent(const ReplayedOperation& operation, SystemEvents& events) {
  constexpr SystemEvents::Metric kNetwork = {"network", Unit::kBytes, "endpoint"};
  // From opcode 10 on, and for IPv6 from 26. A copy, which follows, repeats a receive.
  constexpr auto kActions = std::to_array<std::string_view>(
      {"send", "receive", "connect", "disconnect", "retransmit", "accept", "reconnect"});
  constexpr size_t kSend = 10;
  constexpr size_t kIpv6Send = 26;
  const auto event = static_cast<size_t>(operation.record.kernel_event);
  const bool is_tcp = event >> 8 == 0x06;
  const bool is_ipv6 = event % 256 >= kIpv6Send;
  const size_t action = event % 256 - (is_ipv6 ? kIpv6Send : kSend);
  const bool moves_bytes = action < 2;
  if (action >= kActions.size() || (!is_tcp && !moves_bytes)) return;

  ByteReader reader(operation.record.payload);
  const uint32_t pid = reader.U32();
  const uint64_t bytes = reader.U32();
  const Bytes destination = reader.Take(is_ipv6 ? 16 : 4);
  const Bytes source = reader.Take(is_ipv6 ? 16 : 4);
  const Bytes destination_port = reader.Take(2);
  const Bytes source_port = reader.Take(2);
  if (!events.IsWhole(reader, "network events")) return;
  StringIndex remote = events.Text(FormatEndpoint(destination, destination_port));
  StringIndex local = events.Text(FormatEndpoint(source, source_port));
  // TCP names the connection's ends, and UDP those of the datagram.
  if (!is_tcp && action == 1) std::swap(remote, local);

  const SystemEvents::Owner owner = {
      operation.thread.valid() ? operation.thread : events.ThreadAt(operation.time, pid, kNoId),
      operation.stack};
  events.AddSlice(SliceCategory::kNetwork,
                  fmt::format("{} {}", is_tcp ? "TCP" : "UDP", kActions[action]),
                  {operation.time, operation.time}, owner,
                  {{"endpoint", remote}, {"local", local}, {"bytes", bytes}});
  if (!moves_bytes) return;
  events.AddEvent(kNetwork, operation.time, owner, bytes, remote);
  events.AddEvent({action == 0 ? "network-send" : "network-receive", Unit::kBytes, "endpoint"},
                  operation.time, owner, bytes, remote);
}

}  // namespace tracelode::etl
