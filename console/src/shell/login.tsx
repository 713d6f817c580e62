import { useState } from "preact/hooks";
import { logIn } from "../api/session.ts";
import { Field, typedIn } from "../ui/controls.tsx";
import { Failure } from "../ui/parts.tsx";
import logo from "./logo.svg";

export function Login() {
  const [state, setState] = useState<{ isBusy?: boolean; error?: Error }>({});
  return (
    <main class="alone">
      <form
        class="card login"
        onSubmit={(event) => {
          event.preventDefault();
          if (state.isBusy) return;
          const { user, password = "" } = typedIn(event.currentTarget);
          setState({ isBusy: true });
          logIn(user, password).catch((error: Error) => setState({ error }));
        }}
      >
        <img src={logo} alt="" width={40} height={40} />
        <h1>Log in to Posthorn</h1>
        <Field label="User" name="user" autocomplete="username" />
        <Field
          label="Password"
          name="password"
          secret
          required
          autocomplete="current-password"
          hint="Or a token, with no user."
        />
        <Failure error={state.error} />
        <button type="submit" class="primary" aria-disabled={state.isBusy}>
          Log in
        </button>
      </form>
    </main>
  );
}
