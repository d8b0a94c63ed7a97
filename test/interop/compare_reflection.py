"""Compares the descriptors that a gateway serves by reflection with a descriptor set from protoc."""

import difflib
import sys
from pathlib import Path

import grpc
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase


def wire_facts(file: FileDescriptorProto) -> list[str]:
    """Reflection leaves out what only code generators read."""
    file.ClearField("options")
    for message in file.message_type:
        message.ClearField("reserved_range")
    return str(file).splitlines()


address, descriptor_set = sys.argv[1:]
with grpc.insecure_channel(address) as channel:
    served = ProtoReflectionDescriptorDatabase(channel)
    for file in FileDescriptorSet.FromString(Path(descriptor_set).read_bytes()).file:
        difference = difflib.unified_diff(wire_facts(file), wire_facts(served.FindFileByName(file.name)))
        print("\n".join(difference) or f"{file.name} matches")
