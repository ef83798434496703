//! Telling the daemon that a review has reached the model, once its answer has been written out.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use debrief_proto::thread::ConfirmHandback;
use rmcp::RoleServer;
use rmcp::model::{JsonRpcMessage, RequestId};
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;

use crate::Client;

/// By the call that it answers, each review's receipt and the connection that it came on.
#[derive(Clone, Default)]
pub(super) struct Receipts(Arc<Mutex<HashMap<RequestId, (Client, ConfirmHandback)>>>);

/// Confirms each receipt after its answer has gone through `inner`.
pub(super) struct Confirming<T> {
    pub(super) inner: T,
    pub(super) receipts: Receipts,
}

impl Receipts {
    pub(super) fn hold(&self, call: RequestId, client: Client, confirmation: ConfirmHandback) {
        self.lock().insert(call, (client, confirmation));
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<RequestId, (Client, ConfirmHandback)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Confirming<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        let held = match &message {
            JsonRpcMessage::Response(response) => self.receipts.lock().remove(&response.id),
            _ => None,
        };
        let sending = self.inner.send(message);
        async move {
            sending.await?;
            if let Some((mut client, confirmation)) = held {
                // If this fails, the review is offered again.
                let _ = client.call(&confirmation);
            }
            Ok(())
        }
    }

    fn receive(&mut self) -> impl Future<Output = Option<RxJsonRpcMessage<RoleServer>>> + Send {
        self.inner.receive()
    }

    fn close(&mut self) -> impl Future<Output = Result<(), Self::Error>> + Send {
        self.inner.close()
    }
}
