// Generated from the tools' descriptors by "npm run generate", because the contracts import no tool.
export const STALL_REASONS: `${string}_inactivity`[] = ["codex_semantic_inactivity"];
