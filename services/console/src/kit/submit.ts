import { useMutation } from '@tanstack/react-query';
import { refreshAll } from '../api';

/** A change whose failure its form shows. It ends once the page shows its effect. */
export function useSubmit<Result, Value = void>(
  change: (value: Value) => Promise<Result>,
  onDone?: (result: Result, value: Value) => unknown,
) {
  return useMutation({
    mutationFn: async (value: Value) => {
      const result = await change(value);
      await refreshAll();
      return result;
    },
    onSuccess: (result, value) => void onDone?.(result, value),
  });
}
