"""The module that `gymnasium.make("bridge.sim.envs:Blobby-v0")` imports. It registers the named tasks too."""

import gymnasium

TASK_IDS = ("BlobbyEasy-v0", "BlobbyMedium-v0", "BlobbyHard-v0", "BlobbyChampion-v0")

gymnasium.register("Blobby-v0", "bridge.envs.gym:BlobbyEnv", vector_entry_point="bridge.envs.vector:BlobbyVectorEnv")
for task_id in TASK_IDS:
    gymnasium.register(
        task_id,
        "bridge.envs.tasks:create_task_env",
        vector_entry_point="bridge.envs.tasks:create_task_vector_env",
        kwargs={"task": task_id},
    )
