import { Field, fieldsOf, fromStrings, hasCode, int, oneOf, parse, text, type MessageClass } from '@retinue/contracts';
import { LOG_LEVELS, LOG_MAX_MB } from './logger.js';

export type Environment = Record<string, string | undefined>;

export const port = () => int({ min: 0, max: 65_535 });

/** Settings that every Retinue process has. */
export class ProcessSettings {
  @Field(oneOf(LOG_LEVELS)) log_level: string = 'info';
  /** The size at which a log file is rotated. */
  @Field(int({ min: 1 })) log_max_mb: number = LOG_MAX_MB;
  @Field(text()) probe_host: string = '127.0.0.1';
  /** 0 takes a free port, which the log names. */
  @Field(port()) probe_port: number = 0;
}

const variableName = (field: string): string => `RETINUE_${field.toUpperCase()}`;

/** Reads each field of the class from `RETINUE_<FIELD>`. A field's initial value is its default. */
export function readSettings<T extends object>(settingsClass: MessageClass<T>, env: Environment): T {
  const given = [...fieldsOf(settingsClass).keys()].map((field) => [
    field,
    env[variableName(field)]?.trim() || undefined,
  ]);
  try {
    return parse(settingsClass, fromStrings(settingsClass, Object.fromEntries(given)));
  } catch (error) {
    if (!hasCode(error, 'invalid_input')) throw error;
    const problems = error.errors?.map(({ field, message }) => `${variableName(field)} ${message}`);
    throw new Error(`${problems?.join('; ')}.`, { cause: error });
  }
}
