/** BullMQ is bundled as CommonJS, so a dynamic import of it would have no named exports. One of this file has. */
export { Queue, Worker } from 'bullmq';
