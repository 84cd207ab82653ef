"""Fit the machines that need no training loop, and copy what scikit-learn found into their arrays."""

import numpy as np
import torch
from torch import Tensor, nn

from earwitness.models.classifiers.machines import Forest, KernelMachine

# Chosen on UrbanSound8K's fold 1 against its fold 2.
GAMMA, RIDGE, SVM_C = 0.25, 0.07, 10
RIDGE_SHARPNESS, SVM_SHARPNESS = 10, 3  # from their scores to logits
TREES = 100
MOST_SUPPORTS = 6000  # of the ridge; its cost grows with their cube, and the model's size with their number


def fit_ridge(machine: KernelMachine, inputs: Tensor, labels: Tensor) -> None:
    """Kernel ridge regression on unit vectors. Past MOST_SUPPORTS, by Nyström's method."""
    targets = nn.functional.one_hot(labels).double()
    machine.biases, machine.gamma = torch.zeros(targets.shape[1]), torch.tensor(GAMMA)
    machine.supports = inputs[torch.randperm(len(inputs))[:MOST_SUPPORTS].sort().values]
    targets -= 1 / targets.shape[1]
    system = machine.kernel(machine.supports).double()
    if len(inputs) > MOST_SUPPORTS:
        system, whole, targets = RIDGE * system, targets, torch.zeros_like(targets[:MOST_SUPPORTS])
        for rows, own in zip(inputs.split(MOST_SUPPORTS), whole.split(MOST_SUPPORTS), strict=True):
            kernel = machine.kernel(rows).double()
            system, targets = system + kernel.T @ kernel, targets + kernel.T @ own
    system.diagonal().add_(RIDGE if len(inputs) <= MOST_SUPPORTS else RIDGE**2)
    machine.weights = RIDGE_SHARPNESS * torch.linalg.solve(system, targets).float()


def fit_svm(machine: KernelMachine, inputs: Tensor, labels: Tensor) -> None:
    """Each class against the rest."""
    from sklearn.svm import SVC

    machine.gamma = 1 / (inputs.var(dim=0).sum() + 1e-9)
    weights, biases = np.zeros((len(inputs), int(labels.max()) + 1), np.float32), []
    for label, column in enumerate(weights.T):
        fitted = SVC(C=SVM_C, gamma=float(machine.gamma)).fit(inputs.numpy(), (labels == label).numpy())
        column[fitted.support_] = fitted.dual_coef_[0]
        biases.append(float(fitted.intercept_[0]))
    used = np.flatnonzero(weights.any(axis=1)).tolist()
    machine.supports, machine.weights = inputs[used], SVM_SHARPNESS * torch.from_numpy(weights[used])
    machine.biases = SVM_SHARPNESS * torch.tensor(biases)


def fit_forest(forest: Forest, inputs: Tensor, labels: Tensor, seed: int) -> None:
    from sklearn.ensemble import RandomForestClassifier

    fitted = RandomForestClassifier(TREES, random_state=seed).fit(inputs.numpy(), labels.numpy())
    trees = [estimator.tree_ for estimator in fitted.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    branches = np.concatenate(
        [
            root
            + np.where(
                tree.children_left < 0, range(tree.node_count), [tree.children_left, tree.children_right]
            ).T
            for root, tree in zip(roots, trees, strict=True)
        ]
    )
    forest.roots, forest.branches = torch.from_numpy(roots), torch.from_numpy(branches)
    forest.columns = torch.from_numpy(np.concatenate([tree.feature.clip(min=0) for tree in trees]))
    forest.thresholds = torch.from_numpy(np.concatenate([tree.threshold for tree in trees]))
    forest.votes = torch.from_numpy(np.concatenate([tree.value[:, 0].argmax(axis=1) for tree in trees]))
