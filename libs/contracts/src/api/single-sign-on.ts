import { Empty } from '../common.js';
import { operationsOf } from '../operation.js';
import { bool, Field, Nullable, text } from '../schema/index.js';
import { SignedIn, SignInOptions } from './people.js';

const { call } = operationsOf('access', 'People');

export class SignInMethods {
  @Field(bool()) password!: boolean;
  @Nullable(text(), "The OpenID Connect provider's name, if there is one.") provider!: string | null;
}

export const getSignInMethods = call('getSignInMethods', {
  summary: 'Say how people sign in here',
  route: 'GET /sign-in/methods',
  who: 'anyone',
  input: Empty,
  output: SignInMethods,
});

export class ProviderSignIn {
  @Field(text(), 'Send the browser here. It comes back to `/sign-in/callback`.') url!: string;
  @Field(text(), 'Keep it in that browser alone: only its holder can finish the sign-in.') verifier!: string;
}

export const startProviderSignIn = call('startProviderSignIn', {
  summary: 'Begin a sign-in through the OpenID Connect provider',
  route: 'POST /sign-in/provider',
  who: 'anyone',
  input: Empty,
  output: ProviderSignIn,
  errors: ['sign_in_method_off'],
});

export class FinishProviderSignIn extends SignInOptions {
  @Field(text({ pattern: { regex: /^[\w-]{43}$/, means: 'what `startProviderSignIn` gave' } })) verifier!: string;
  @Field(text({ min: 1, max: 8_000 }), 'The query string that the browser came back with.') query!: string;
}

export const finishProviderSignIn = call('finishProviderSignIn', {
  summary: "Exchange the provider's answer for a personal token",
  route: 'POST /sign-in/provider/answer',
  who: 'anyone',
  input: FinishProviderSignIn,
  output: SignedIn,
  errors: ['sign_in_method_off', 'sign_in_refused'],
});
