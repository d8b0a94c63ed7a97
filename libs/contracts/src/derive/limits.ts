import type { Operation } from '../operation.js';

/** Holds the longest prompt with every character escaped. */
export const MAX_BODY_BYTES = 8 * 1024 * 1024;

/** The largest REST body, or gRPC message, that an operation takes. */
export const bodyLimitOf = ({ maxBodyBytes = MAX_BODY_BYTES }: Operation): number => maxBodyBytes;

export const inMebibytes = (bytes: number): string => `${bytes / 2 ** 20} MiB`;
