import type { Operation } from '../operation.js';
import { fieldsOf } from '../schema/index.js';

/** Holds the longest prompt with every character escaped. */
export const MAX_BODY_BYTES = 8 * 1024 * 1024;

/** The largest REST body, or gRPC message, that an operation takes. */
export const bodyLimitOf = ({ maxBodyBytes = MAX_BODY_BYTES }: Operation): number => maxBodyBytes;

/** The largest file that an operation with `uploads` takes as its body. */
export const uploadLimitOf = (operation: Operation): number =>
  Math.min(fieldsOf(operation.input).get(operation.uploads!)!.type.maxBytes!, bodyLimitOf(operation));

export const inMebibytes = (bytes: number): string => `${bytes / 2 ** 20} MiB`;
