import { ParkedEvents, type ParkedEvent } from '@retinue/bus';
import { RetinueError, SERVICES } from '@retinue/contracts';
import type { ParkedSelection, Standalone } from '@retinue/home';
import { onBus, operatorEnvironment } from './admin.js';

/** All are found first, so that a mistyped number changes nothing. */
async function findAll(parked: ParkedEvents, numbers: number[]): Promise<ParkedEvent[]> {
  const found = [];
  for (const number of new Set(numbers)) {
    const event = await parked.find(number);
    if (!event) throw new RetinueError('event_not_found', `No event is parked under the number ${number}.`);
    found.push(event);
  }
  return found;
}

function forEachSelected(
  { profile, numbers, consumer }: ParkedSelection,
  act: (event: ParkedEvent, parked: ParkedEvents) => unknown,
): Promise<void> {
  if (consumer !== undefined && !SERVICES.some((service) => service === consumer))
    throw RetinueError.invalid('--consumer', `must be one of ${SERVICES.join(', ')}`);
  return onBus(operatorEnvironment(profile), async (bus) => {
    const parked = new ParkedEvents(bus);
    for await (const event of numbers ? await findAll(parked, numbers) : parked.list(consumer))
      await act(event, parked);
  });
}

export const parkedEvents: Standalone['parkedEvents'] = {
  read: (selection, onRead) => forEachSelected(selection, (event) => onRead(event)),
  replay: (selection, onReplayed) =>
    forEachSelected(selection, async (event, parked) => onReplayed(event, await parked.replay(event))),
  discard: (selection, onDiscarded) =>
    forEachSelected(selection, async (event, parked) => {
      await parked.discard(event);
      onDiscarded(event);
    }),
};
